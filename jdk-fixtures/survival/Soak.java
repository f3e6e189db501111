import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntUnaryOperator;
import javax.management.ObjectName;

/**
 * Short-lived threads allocate, lock, intern, define and drop classes, and throw, and check their results, while thread
 * dumps and histograms are taken. It runs for ten periods of as many seconds as its argument says, and prints the
 * memory in use after each.
 */
public class Soak {
    static final int THREADS = 12;
    static final Object[] MONITORS = {new Object(), new Object(), new Object()};
    static final long[] UNDER_MONITORS = new long[MONITORS.length];
    static final ReentrantLock LOCK = new ReentrantLock();
    static final AtomicLong ROUNDS = new AtomicLong();
    static final Map<Integer, Node> SHARED = new ConcurrentHashMap<>();
    static long underLock;

    record Node(int value, Node next, byte[] ballast) {}

    /** Each copy is initialized, gets hot, and is dropped. */
    public static class Plugin implements IntUnaryOperator {
        static final int[] TABLE = {1, 2, 3, 4};

        @Override
        public int applyAsInt(int count) {
            IntUnaryOperator lookUp = i -> TABLE[i & 3];
            int sum = 0;
            for (int i = 0; i < count; i++) {
                sum += lookUp.applyAsInt(i);
            }
            return sum;
        }
    }

    static class Loader extends ClassLoader {
        IntUnaryOperator plugin(byte[] file) throws ReflectiveOperationException {
            return (IntUnaryOperator) defineClass(null, file, 0, file.length).getConstructor().newInstance();
        }
    }

    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> {
            thrown.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        byte[] plugin = Files.readAllBytes(Path.of("Soak$Plugin.class"));
        for (int period = 0; period < 10; period++) {
            long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
            do {
                List<Thread> threads = new ArrayList<>();
                for (int i = 0; i < THREADS; i++) {
                    threads.add(new Thread(() -> work(plugin)));
                }
                threads.forEach(Thread::start);
                check(command("threadPrint", "-l").contains("\"main\""), "thread dump");
                check(command("gcClassHistogram", "-all").contains("java.lang.String"), "histogram");
                for (Thread thread : threads) {
                    thread.join();
                }
            } while (System.nanoTime() < end);
            check(underLock == ROUNDS.get() && Arrays.stream(UNDER_MONITORS).sum() == underLock, "locks");
            SHARED.clear();
            System.gc();
            long live = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
            String pages = Files.readString(Path.of("/proc/self/statm")).split(" ")[1];
            System.out.println("live " + (live >> 10) + " KB, resident " + 4 * Long.parseLong(pages) + " KB");
        }
        System.out.println(ROUNDS + " rounds, " + ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() + " classes unloaded");
    }

    static void work(byte[] file) {
        Random random = ThreadLocalRandom.current();
        try {
            IntUnaryOperator plugin = new Loader().plugin(file);
            for (int round = 0; round < 200; round++) {
                int count = 4 * random.nextInt(2000);
                check(plugin.applyAsInt(count) == count / 4 * 10, "plugin");
                allocate(random);
                lock(random.nextInt(MONITORS.length));
                String word = ("word " + random.nextInt(1_000_000)).intern();
                check(new WeakReference<>(word).get() == new String(word).intern(), "interning");
                int depth = random.nextInt(40);
                try {
                    fail(depth, new int[depth]);
                } catch (ArrayIndexOutOfBoundsException e) {
                    check(e.getStackTrace().length > depth, "stack trace");
                }
                ROUNDS.incrementAndGet();
            }
        } catch (ReflectiveOperationException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static void allocate(Random random) {
        Node list = null;
        for (int i = random.nextInt(60); i >= 0; i--) {
            list = new Node(list == null ? 0 : list.value + 1, list, new byte[random.nextInt(300)]);
        }
        for (Node old = SHARED.put(random.nextInt(500), list); old != null; old = old.next) {
            check(old.value == (old.next == null ? 0 : old.next.value + 1), "list");
        }
    }

    static void lock(int index) throws InterruptedException {
        synchronized (MONITORS[index]) {
            if (++UNDER_MONITORS[index] % 500 == 0) {
                MONITORS[index].wait(1);
            }
            MONITORS[index].notify();
        }
        LOCK.lock();
        underLock++;
        LOCK.unlock();
    }

    static synchronized int fail(int depth, int[] array) {
        return depth == 0 ? array[array.length] : 1 + fail(depth - 1, array);
    }

    static String command(String name, String option) throws Exception {
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"),
                name, new Object[] {new String[] {option}}, new String[] {String[].class.getName()});
    }

    static void check(boolean holds, String what) {
        if (!holds) {
            throw new AssertionError(what);
        }
    }
}
