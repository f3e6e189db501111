// flags: -Djdk.virtualThreadScheduler.parallelism=3
// stress: -XX:GCStressInterval=20000
package since21;

import static support.Show.attempt;
import static support.Show.show;
import static support.Threads.awaitState;

import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.locks.LockSupport;

/** Frames of every kind keep their values while they move between carriers. */
public class VirtualThreads {
    record Box(long value) {}

    static final ThreadLocal<Integer> LOCAL = new ThreadLocal<>();

    static <T> List<T> all(int count, java.util.function.IntFunction<Callable<T>> task) throws Exception {
        List<T> results = new ArrayList<>();
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<T>> futures = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                futures.add(executor.submit(task.apply(i)));
            }
            for (Future<T> future : futures) {
                results.add(future.get());
            }
        }
        return results;
    }

    static Object one(Callable<Object> task) throws Exception {
        return all(1, i -> task).get(0);
    }

    static double descend(int depth, long whole, double part, Box box, int[] array) {
        if (depth == 0) {
            Thread.yield();
            return part;
        }
        Box own = new Box(whole * 31 + depth);
        int[] copy = new int[array.length];
        System.arraycopy(array, 0, copy, 0, array.length);
        double below = descend(depth - 1, own.value(), part / 2 + 1, own, copy);
        System.arraycopy(copy, 0, array, 1, 2);
        return below + own.value() % 1000 + box.value() % 7 + part + array[1];
    }

    /** Long enough to be compiled while it runs, and then to take a path that it has not taken before. */
    static long loop(int index) {
        Thread self = Thread.currentThread();
        LOCAL.set(index);
        long sum = 0;
        for (int i = 0; i < 600; i++) {
            sum += (long) descend(i % 9, i + index, i, new Box(sum), new int[] {i, 2, 3});
            if (i == 550) {
                sum += Long.toString(sum).length();
            }
        }
        return Thread.currentThread() == self && LOCAL.get() == index ? sum : -1;
    }

    static int overflow(int depth) {
        if (depth == 1000) {
            Thread.yield();
        }
        return overflow(depth + 1) + 1;
    }

    static void park() {
        while (!Thread.currentThread().isInterrupted()) {
            LockSupport.park();
        }
    }

    static class Slow {
        static final String STATE;

        static {
            LockSupport.parkNanos(1_000_000);
            Thread.yield();
            STATE = "initialized while pinned";
        }
    }

    static List<String> names(StackTraceElement[] trace) {
        return Arrays.stream(trace).map(element -> element.getClassName() + "." + element.getMethodName()).toList();
    }

    public static void main(String[] args) throws Exception {
        show("loops", all(12, i -> () -> loop(i)));
        show("trace", one(() -> {
            Thread.yield();
            return names(new Exception().getStackTrace());
        }));
        show("walk", one(() -> StackWalker.getInstance().walk(frames -> frames.map(frame -> frame.getMethodName()).toList())));
        attempt("thrown", () -> one(() -> {
            try {
                Thread.sleep(1);
                throw new IllegalStateException("after a sleep");
            } finally {
                Thread.yield();
            }
        }));
        attempt("overflow", () -> one(() -> overflow(0)));
        show("class", all(3, i -> () -> Slow.STATE));

        Thread parked = Thread.ofVirtual().name("parked").start(VirtualThreads::park);
        awaitState(parked, Thread.State.WAITING);
        System.gc();
        show("parked", parked.isVirtual(), parked.isDaemon(), names(parked.getStackTrace()));
        parked.interrupt();
        parked.join();
        show("ended", parked.getState(), parked.getStackTrace());

        CountDownLatch started = new CountDownLatch(1);
        Thread busy = Thread.startVirtualThread(() -> {
            started.countDown();
            while (!Thread.interrupted()) {
                Thread.onSpinWait();
            }
        });
        started.await();
        show("mounted", names(busy.getStackTrace()).getLast());
        busy.interrupt();

        SynchronousQueue<Integer> queue = new SynchronousQueue<>();
        List<Integer> taken = all(2000, i -> () -> {
            if (i % 2 == 0) {
                queue.put(i);
                return 0;
            }
            return queue.take();
        });
        show("handed over", taken.stream().mapToInt(i -> i).sum());

        try (ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            show("sockets", all(40, i -> () -> {
                try (Socket socket = i % 2 == 0 ? server.accept() : new Socket(server.getInetAddress(), server.getLocalPort())) {
                    socket.getOutputStream().write(i);
                    return socket.getInputStream().read();
                }
            }).stream().mapToInt(i -> i).sum());
        }

        show("dropped while parked", one(() -> {
            WeakReference<Object> weak = new WeakReference<>(new Box(1));
            Thread.yield();
            System.gc();
            return weak.get();
        }));
    }
}
