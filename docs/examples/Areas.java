import java.lang.management.ManagementFactory;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/** The experiments of explore-memory.md. */
public class Areas {
    static Object garbage;

    public static void main(String[] arguments) throws InterruptedException {
        switch (arguments[0]) {
            case "age" -> age();
            case "cache" -> cache();
            case "classes" -> classes(arguments.length > 1);
            default -> throw new IllegalArgumentException(arguments[0]);
        }
    }

    /** Holds one array while garbage fills Eden again and again. */
    static void age() {
        System.gc();
        long before = used("Tenured Gen");
        byte[] held = new byte[200_000];
        var young = ManagementFactory.getGarbageCollectorMXBeans().get(0);
        while (used("Tenured Gen") - before < held.length) {
            garbage = new byte[10_000];
        }
        System.out.println("promoted by young collection " + young.getCollectionCount());
    }

    /** Keeps the latest 8 MB, which live just long enough to be promoted. */
    static void cache() throws InterruptedException {
        Queue<byte[]> latest = new ArrayDeque<>();
        for (int i = 0; i < 400_000; i++) {
            latest.add(new byte[200]);
            if (latest.size() > 40_000) {
                latest.remove();
            }
            if (i % 200 == 0) {
                Thread.sleep(1); // So that a chart has enough samples.
            }
        }
    }

    /** Defines a class in each of many loaders. */
    static void classes(boolean keeps) {
        List<Object> kept = new ArrayList<>();
        for (int i = 0; i < 5_000; i++) {
            garbage = Proxy.newProxyInstance(new ClassLoader() {}, new Class<?>[] {Runnable.class}, (a, b, c) -> null);
            if (keeps) {
                kept.add(garbage);
            }
        }
        System.out.println("unloaded " + ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
    }

    static long used(String name) {
        var pools = ManagementFactory.getMemoryPoolMXBeans().stream();
        return pools.filter(pool -> pool.getName().equals(name)).findAny().orElseThrow().getUsage().getUsed();
    }
}
