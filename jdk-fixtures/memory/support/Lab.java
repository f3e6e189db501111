import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.util.function.BooleanSupplier;
import javax.management.JMException;
import javax.management.ObjectName;

/** How the experiments measure and report. A line's ending tells tests/memory.rs how to compare it. */
final class Lab {
    static final int K = 1024;
    static final int M = K * K;
    /** Keeps the latest allocation from being optimized away. */
    static volatile Object sink;

    interface Action {
        void run() throws Throwable;
    }

    private static final class Threads {
        static final com.sun.management.ThreadMXBean BEAN =
                (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    }

    private Lab() {}

    /** Uses no string concatenation, whose first use needs Metaspace. */
    static void exact(String label, Object value) {
        System.out.println(new StringBuilder(label).append(": ").append(value));
    }

    static void within(String label, long value, long slack) {
        exact(label, new StringBuilder().append(value).append(" (within ").append(slack).append(')'));
    }

    static void withinFactor(String label, long value, int factor) {
        exact(label, new StringBuilder().append(value).append(" (factor ").append(factor).append(')'));
    }

    static Throwable thrownBy(Action action) {
        try {
            action.run();
            return null;
        } catch (Throwable thrown) {
            return thrown;
        }
    }

    /** For what another thread brings about. */
    static boolean soon(BooleanSupplier condition) throws InterruptedException {
        for (int tries = 0; tries < 3000 && !condition.getAsBoolean(); tries++) {
            Thread.sleep(10);
        }
        return condition.getAsBoolean();
    }

    static MemoryPoolMXBean pool(String name) {
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getName().equals(name)) {
                return pool;
            }
        }
        return null;
    }

    static long used(MemoryPoolMXBean pool) {
        return pool.getUsage().getUsed();
    }

    static GarbageCollectorMXBean collector(String name) {
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            if (collector.getName().equals(name)) {
                return collector;
            }
        }
        throw new AssertionError(name);
    }

    static void collectYoung(GarbageCollectorMXBean young) {
        for (long count = young.getCollectionCount(); young.getCollectionCount() == count;) {
            sink = new byte[8 * K];
        }
    }

    static long allocatedBy(Action action) throws Throwable {
        long before = Threads.BEAN.getCurrentThreadAllocatedBytes();
        action.run();
        return Threads.BEAN.getCurrentThreadAllocatedBytes() - before;
    }

    static String command(String operation, String... arguments) throws JMException {
        ObjectName name = new ObjectName("com.sun.management:type=DiagnosticCommand");
        String[] signature = {String[].class.getName()};
        return (String) ManagementFactory.getPlatformMBeanServer()
                .invoke(name, operation, new Object[] {arguments}, signature);
    }

    /** A row of the StringTable's statistics: "buckets" or "entries". */
    static long stringTable(String row) throws JMException {
        String text = command("vmStringtable");
        // HotSpot has no statistics while its table is being cleaned.
        while (!text.contains(row)) {
            text = command("vmStringtable");
        }
        int start = text.indexOf(':', text.indexOf(row)) + 1;
        return Long.parseLong(text.substring(start, text.indexOf('=', start)).trim());
    }
}
