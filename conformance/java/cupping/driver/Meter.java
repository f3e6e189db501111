package cupping.driver;

import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import javax.management.JMException;
import javax.management.ObjectName;

/** Reads a JVM's memory through the management beans that every HotSpot-like JVM has. */
final class Meter {
    static final com.sun.management.ThreadMXBean THREADS =
            (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final long PATIENCE_MILLIS = 5000;

    private Meter() {}

    /** The bytes that this thread has allocated. The call's own cost is {@code allocated() - allocated()}. */
    @SuppressWarnings("deprecation")
    static long allocated() {
        return THREADS.getThreadAllocatedBytes(Thread.currentThread().getId());
    }

    /** Runs a diagnostic command, by its name as an operation, such as {@code gcClassHistogram}. */
    static String command(String name, String... arguments) throws JMException {
        ObjectName bean = new ObjectName("com.sun.management:type=DiagnosticCommand");
        Object[] parameters = {arguments};
        String[] types = {String[].class.getName()};
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(bean, name, parameters, types);
    }

    /**
     * Collects, and waits until all that it found is enqueued or cleaned. One thread does that, in
     * batches: once a reference of a second collection has arrived, the first batch is over.
     */
    static void settle() throws JMException, InterruptedException {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Reference<?>[] sentinels = new Reference<?>[2];
        for (int i = 0; i < sentinels.length; i++) {
            sentinels[i] = new WeakReference<>(new Object(), queue);
            // Unlike System.gc, no flag turns this off.
            command("gcRun");
            if (queue.remove(PATIENCE_MILLIS) != sentinels[i]) {
                throw new IllegalStateException("a full collection did not enqueue a dead weak reference");
            }
        }
    }

    static BufferPoolMXBean directBuffers() {
        for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
            if (pool.getName().equals("direct")) {
                return pool;
            }
        }
        throw new IllegalStateException("there is no pool of direct buffers");
    }
}
