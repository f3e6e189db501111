package cupping.driver;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.management.ClassLoadingMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Watches the memory of an unchanged program, and writes what it saw to the file that the property
 * {@code cupping.figures} names. The lines are read by memory/figures.rs.
 *
 * <p>It gets in as the system class loader, which needs no agent and adds no frame under {@code main}.
 * It defines nothing: the usual loader is its parent. It begins when the launcher asks for the main
 * class, and ends in a shutdown hook.
 */
public final class Observer extends URLClassLoader {
    private static final int MAX_SAMPLES = 512;
    /** The list of more interned strings than this might not fit into the program's heap. */
    private static final int MAX_STRINGS_LISTED = 200_000;

    /** Serial leaves some dead objects in place, in all but one of so many full collections. */
    private static final int COLLECTIONS_TO_COMPACT = 4;

    static {
        registerAsParallelCapable();
    }

    private final Object lock = new Object();
    private final String path = System.getProperty("cupping.figures");
    private final Thread sampler = new Thread(new Task(true), "cupping sampler");
    /** The launcher finds the main class of a module, or the source launcher, without asking us. */
    private final boolean unasked = System.getProperty("jdk.module.main") != null
            || System.getProperty("sun.java.command", "").startsWith("jdk.compiler/");
    private volatile boolean begun;
    private boolean ended;
    private PrintStream out;
    private MemoryPoolMXBean[] pools;
    private Map<String, Long> before;
    private long stringsBefore;
    private long liveBefore;
    private long started;
    /** For each sample, its time and then each pool's used and committed bytes. */
    private long[][] samples;
    private int sampled;
    private long pauseMillis = 2;
    private Object measured;

    public Observer(ClassLoader parent) {
        super(new URL[0], parent);
        Runtime.getRuntime().addShutdownHook(new Thread(new Task(false), "cupping observer"));
        sampler.setDaemon(true);
        if (unasked) {
            sampler.start();
        }
    }

    /** A JVM that runs a Java agent requires this of the system class loader. */
    void appendToClassPathForInstrumentation(String jar) throws IOException {
        addURL(new File(jar).toURI().toURL());
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!begun && !unasked) {
            begin();
            sampler.start();
        }
        return super.loadClass(name, resolve);
    }

    private void begin() {
        synchronized (lock) {
            if (begun) {
                return;
            }
            begun = true;
            try {
                out = new PrintStream(new FileOutputStream(path), true, "UTF-8");
                pools = ManagementFactory.getMemoryPoolMXBeans().toArray(new MemoryPoolMXBean[0]);
                samples = new long[MAX_SAMPLES][1 + 2 * pools.length];
                describe();
                counters();
                Meter.settle();
                stringsBefore = liveStrings();
                // What the last figures need is loaded now, so that it does not count as the program's.
                Meter.command("gcClassHistogram");
                System.runFinalization();
                // This also lets the program start with an empty eden, whatever the above has cost.
                liveBefore = liveBytes();
                before = counters();
                started = System.nanoTime();
                sample();
            } catch (Throwable thrown) {
                fail(thrown);
            }
        }
    }

    private void describe() throws Exception {
        figure("start", unasked ? "late" : "prompt", 1);
        figure("capacity", "Runtime.maxMemory()", Runtime.getRuntime().maxMemory());
        for (MemoryPoolMXBean pool : pools) {
            boolean heap = pool.getType() == MemoryType.HEAP;
            out.println("pool\t" + pool.getName());
            if (heap) {
                figure("capacity", pool.getName() + ", initial", pool.getUsage().getInit());
                figure("capacity", pool.getName() + ", maximum", pool.getUsage().getMax());
            }
        }
        String[] names = {"Object", "Integer", "HashMap", "byte[9]", "long[1]", "Object[5]"};
        // The first pass also pays for linking.
        for (int i = 0; i < 2 * names.length; i++) {
            long first = Meter.allocated();
            long second = Meter.allocated();
            measured = specimen(i % names.length);
            long size = Meter.allocated() - second - (second - first);
            if (i >= names.length) {
                figure("size", names[i % names.length], size);
            }
        }
    }

    private static Object specimen(int kind) {
        switch (kind) {
            case 0: return new Object();
            case 1: return Integer.valueOf(1 << 30);
            case 2: return new HashMap<Object, Object>();
            case 3: return new byte[9];
            case 4: return new long[1];
            default: return new Object[5];
        }
    }

    /** The figures that only grow, by their group and name. */
    @SuppressWarnings("deprecation")
    private Map<String, Long> counters() {
        Map<String, Long> counters = new LinkedHashMap<>();
        try {
            // Threads that have ended count too. Older releases lack the method.
            Class<?> bean = com.sun.management.ThreadMXBean.class;
            long all = (Long) bean.getMethod("getTotalThreadAllocatedBytes").invoke(Meter.THREADS);
            long ours = Math.max(0, Meter.THREADS.getThreadAllocatedBytes(sampler.getId()));
            if (all >= 0) {
                counters.put("allocated\tall threads", all - ours);
            }
        } catch (ReflectiveOperationException notOffered) {
            // The row then shows no figure for this JVM.
        }
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            counters.put("collections\t" + collector.getName(), collector.getCollectionCount());
            counters.put("pauses\t" + collector.getName(), collector.getCollectionTime());
        }
        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        counters.put("classes\tloaded", classes.getTotalLoadedClassCount());
        counters.put("classes\tunloaded", classes.getUnloadedClassCount());
        return counters;
    }

    private long liveBytes() throws Exception {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < COLLECTIONS_TO_COMPACT; i++) {
            Meter.command("gcRun");
            // The present use would include this thread's new allocation buffer.
            long used = 0;
            for (MemoryPoolMXBean pool : pools) {
                MemoryUsage left = pool.getType() == MemoryType.HEAP ? pool.getCollectionUsage() : null;
                used += left == null ? 0 : left.getUsed();
            }
            least = Math.min(least, used);
        }
        return least;
    }

    /** HotSpot's count of entries includes dead ones, and its list does not. Gives -1 for no answer. */
    private static long liveStrings() {
        try {
            String entries = Meter.command("vmStringtable").replaceAll("(?s).*Number of entries *: *(\\d+).*", "$1");
            if (Long.parseLong(entries) > MAX_STRINGS_LISTED) {
                return -1;
            }
            String list = Meter.command("vmStringtable", "-verbose");
            long lines = 0;
            for (int at = list.indexOf('\n'); at >= 0; at = list.indexOf('\n', at + 1)) {
                lines++;
            }
            return lines;
        } catch (Exception | OutOfMemoryError notOffered) {
            return -1;
        }
    }

    /** When the samples run out, every other one goes, and they come half as often. */
    private void sample() {
        if (sampled == MAX_SAMPLES) {
            for (sampled = 0; sampled < MAX_SAMPLES / 2; sampled++) {
                System.arraycopy(samples[2 * sampled], 0, samples[sampled], 0, samples[0].length);
            }
            pauseMillis *= 2;
        }
        long[] sample = samples[sampled];
        sample[0] = (System.nanoTime() - started) / 1000;
        for (int i = 0; i < pools.length; i++) {
            MemoryUsage usage = pools[i].getUsage();
            sample[1 + 2 * i] = usage.getUsed();
            sample[2 + 2 * i] = usage.getCommitted();
        }
        sampled++;
    }

    private void keepSampling() throws InterruptedException {
        while (!begun) {
            try {
                getSystemClassLoader();
                // The beans refuse to load until the JVM has booted, which comes just after.
                Thread.sleep(pauseMillis);
                begin();
            } catch (IllegalStateException stillBooting) {
                Thread.sleep(1);
            }
        }
        while (true) {
            Thread.sleep(pauseMillis);
            synchronized (lock) {
                try {
                    if (!ended) {
                        sample();
                    }
                } catch (OutOfMemoryError programFilledTheHeap) {
                    // There is a gap in the drawing.
                }
            }
        }
    }

    private void end() throws Exception {
        begin();
        if (ended) {
            return;
        }
        ended = true;
        Map<String, Long> after = counters();
        sample();
        String everything = Meter.command("gcClassHistogram", "-all");
        Meter.settle();
        System.runFinalization();
        Meter.settle();
        after.put("classes\tunloaded", ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
        for (Map.Entry<String, Long> counter : after.entrySet()) {
            out.println("figure\t" + counter.getKey() + "\t" + (counter.getValue() - before.get(counter.getKey())));
        }
        histogram("seen", everything);
        everything = null;
        long live = liveBytes();
        figure("live", "heap", live);
        figure("added", "heap, added by the program", live - liveBefore);
        for (MemoryPoolMXBean pool : pools) {
            figure("used", pool.getName(), pool.getUsage().getUsed());
            figure("committed", pool.getName(), pool.getUsage().getCommitted());
            figure("peak", pool.getName(), pool.getPeakUsage().getUsed());
        }
        figure("direct", "buffers", Meter.directBuffers().getCount());
        figure("direct", "bytes", Meter.directBuffers().getTotalCapacity());
        histogram("histogram", Meter.command("gcClassHistogram"));
        long strings = liveStrings();
        if (strings >= 0 && stringsBefore >= 0) {
            figure("strings", "live entries added", strings - stringsBefore);
        }
        for (int i = 0; i < sampled; i++) {
            out.println("sample\t" + java.util.Arrays.toString(samples[i]));
        }
        out.println("end");
    }

    private void histogram(String tag, String text) {
        for (String line : text.split("\n")) {
            out.println(tag + "\t" + line);
        }
    }

    private void figure(String group, String name, long value) {
        out.println("figure\t" + group + "\t" + name + "\t" + value);
    }

    private void fail(Throwable thrown) {
        ended = true;
        if (out != null) {
            out.println("failure\t" + thrown);
        }
    }

    /** A lambda could not be linked while the JVM is booting. */
    private final class Task implements Runnable {
        private final boolean sampling;

        Task(boolean sampling) {
            this.sampling = sampling;
        }

        @Override
        public void run() {
            while (sampling) {
                try {
                    keepSampling();
                } catch (InterruptedException byTheProgram) {
                    // A program may interrupt every thread that it finds.
                }
            }
            synchronized (lock) {
                try {
                    end();
                } catch (Throwable thrown) {
                    fail(thrown);
                }
            }
        }
    }
}
