package compiled;

import static support.Show.show;

/** Compiled loops that never end by themselves still stop for the collector, and see volatile writes. */
public class SpinningThreads {
    static volatile boolean done;

    static class Node {
        Node next;
        int value;
    }

    static int walk(Node start) {
        Node node = start;
        while (!done) {
            node = node.next;
        }
        return node.value;
    }

    static int recurse(int depth) {
        return recurse(depth + 1) + 1;
    }

    public static void main(String[] args) throws InterruptedException {
        Node ring = new Node();
        ring.next = new Node();
        ring.next.next = ring;
        ring.value = ring.next.value = 42;
        int[] seen = {0};
        Thread walker = new Thread(() -> seen[0] = walk(ring));
        walker.start();
        for (int i = 0; i < 10; i++) {
            Thread.sleep(20);
            System.gc();
        }
        show("its frame", walker.getStackTrace()[0].getMethodName());
        done = true;
        walker.join();
        show("it saw", seen[0]);

        int overflows = 0;
        for (int i = 0; i < 20; i++) {
            try {
                recurse(0);
            } catch (StackOverflowError e) {
                overflows += e.getStackTrace()[1023].getMethodName().equals("recurse") ? 1 : 0;
            }
        }
        show("overflows", overflows);
    }
}
