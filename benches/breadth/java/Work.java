import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.zip.Deflater;

/** Runs the method that the first argument names, with the scale in the second. */
public class Work {
    public static void main(String[] args) throws Exception {
        System.out.println(Work.class.getDeclaredMethod(args[0], int.class).invoke(null, Integer.parseInt(args[1])));
    }

    /** Loads, verifies and links the classes that the file `names` lists. */
    static long link(int scale) throws Exception {
        long methods = 0;
        ClassLoader loader = new URLClassLoader(new URL[] {Path.of("all").toUri().toURL()}, null) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                return name.startsWith("com.sun.") ? super.findClass(name) : getPlatformClassLoader().loadClass(name);
            }
        };
        for (String name : Files.readAllLines(Path.of("names"))) {
            try {
                methods += Class.forName(name, false, loader).getDeclaredConstructors().length;
            } catch (IllegalAccessError outsideItsModule) {
                methods--;
            }
        }
        return methods;
    }

    static long classes(int scale) throws Exception {
        byte[] bytes = Files.readAllBytes(Path.of("Hello.class"));
        List<Object> kept = new ArrayList<>();
        for (int i = 0; i < 5000 * scale; i++) {
            kept.add(new ClassLoader(null) {
                final Object instance = defineClass("Hello", bytes, 0, bytes.length).getConstructor().newInstance();
            });
        }
        return kept.size();
    }

    static long threads(int scale) throws Exception {
        CountDownLatch started = new CountDownLatch(400 * scale);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 400 * scale; i++) {
            threads.add(new Thread(() -> {
                started.countDown();
                try {
                    started.await();
                } catch (InterruptedException unexpected) {
                    throw new AssertionError(unexpected);
                }
            }));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        return threads.size();
    }

    /** Pairs of virtual threads, of which one sleeps and hands the other some work. */
    static long virtualThreads(int scale) throws Exception {
        ExecutorService executor = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        CountDownLatch done = new CountDownLatch(5000 * scale);
        for (int i = 0; i < 5000 * scale; i++) {
            BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(1);
            executor.submit(() -> {
                for (int round = 0; round < 3; round++) {
                    Thread.sleep(100);
                    queue.put(round);
                }
                return null;
            });
            executor.submit(() -> {
                int sum = queue.take() + queue.take() + queue.take();
                done.countDown();
                return sum;
            });
        }
        executor.shutdown();
        executor.awaitTermination(1, TimeUnit.HOURS);
        return done.getCount();
    }

    static long heap(int scale) {
        TreeMap<Integer, int[]> live = new TreeMap<>();
        for (int i = 0; i < 1_500_000 * scale; i++) {
            live.put(i % (500_000 * scale), new int[8]);
        }
        return live.size();
    }

    static long twice(int value) {
        return 2L * value;
    }

    static long reflection(int scale) throws Exception {
        long sum = 0;
        for (int i = 0; i < 500_000 * scale; i++) {
            Method method = Work.class.getDeclaredMethod("twice", int.class);
            sum += (Long) method.invoke(null, i) + method.getName().length();
        }
        return sum;
    }

    static long jni(int scale) {
        Deflater deflater = new Deflater();
        long sum = 0;
        for (int i = 0; i < 2_000_000 * scale; i++) {
            sum += deflater.getAdler();
        }
        return sum;
    }

    static long traces(int scale) {
        long sum = 0;
        for (int i = 0; i < 30_000 * scale; i++) {
            sum += new Exception().getStackTrace()[0].getLineNumber();
        }
        return sum;
    }
}
