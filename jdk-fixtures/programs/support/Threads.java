package support;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** Starts threads, and waits for them without guessing at times. */
public final class Threads {
    public interface Task {
        void run(int index) throws Throwable;
    }

    private Threads() {}

    public static Thread start(String name, Show.Action action) {
        Thread thread = new Thread(() -> {
            try {
                action.run();
            } catch (Throwable thrown) {
                Show.show(name, thrown);
            }
        }, name);
        thread.start();
        return thread;
    }

    /** Runs a task on several threads at once. */
    public static void race(int count, Task task) throws InterruptedException {
        CountDownLatch ready = new CountDownLatch(count);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int index = i;
            threads.add(start("racer " + i, () -> {
                ready.countDown();
                ready.await();
                task.run(index);
            }));
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    public static void awaitState(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }
}
