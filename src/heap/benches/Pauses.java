import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;

/**
 * The live sets of pauses.rs, for any JVM. With N megabytes, run it as
 * {@code java -XX:+UseSerialGC -XX:MarkSweepAlwaysCompactCount=1 -Xms<4N>m -Xmx<4N>m -Xmn<2N>m Pauses.java N}.
 */
public class Pauses {
    static final class Node {
        int value;
        Node left;
        Node right;
    }

    static Object live;
    static Object garbage;

    static Node tree(int nodes) {
        if (nodes == 0) {
            return null;
        }
        Node node = new Node();
        node.left = tree((nodes - 1) / 2);
        node.right = tree(nodes - 1 - (nodes - 1) / 2);
        return node;
    }

    static Node[] graph(int nodes) {
        Node[] array = new Node[nodes];
        long random = 1;
        for (int index = 0; index < nodes; index++) {
            array[index] = new Node();
            random = random * 6364136223846793005L + 1;
            array[index].left = array[(int) ((random >>> 33) % (index + 1))];
        }
        return array;
    }

    static Node list(int nodes) {
        Node rest = null;
        for (int index = 0; index < nodes; index++) {
            Node node = new Node();
            node.left = rest;
            rest = node;
        }
        return rest;
    }

    /** The time of the allocation, or explicit collection, that paused. */
    static long pause(boolean young) {
        GarbageCollectorMXBean collector = ManagementFactory.getGarbageCollectorMXBeans().get(young ? 0 : 1);
        long count = collector.getCollectionCount();
        long start;
        do {
            start = System.nanoTime();
            if (young) {
                garbage = new byte[4096];
            } else {
                System.gc();
            }
        } while (collector.getCollectionCount() == count);
        return System.nanoTime() - start;
    }

    public static void main(String[] args) {
        int nodes = (Integer.parseInt(args[0]) << 20) / 24;
        for (String name : new String[] {"tree", "graph", "list"}) {
            double[] best = {Double.MAX_VALUE, Double.MAX_VALUE, Double.MAX_VALUE};
            for (int step = 0; step < 9; step++) {
                if (step % 3 < 2) {
                    live = null;
                    System.gc();
                    live = name.equals("tree") ? tree(nodes) : name.equals("graph") ? graph(nodes) : list(nodes);
                }
                best[step % 3] = Math.min(best[step % 3], pause(step % 3 == 0) / 1e6);
            }
            System.out.printf("%-6s%9.2f%9.2f%9.2f%n", name, best[0], best[1], best[2]);
        }
    }
}
