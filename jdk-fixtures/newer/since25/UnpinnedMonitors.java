// flags: -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
// stress: -XX:GCStressInterval=5000
package since25;

import static support.Show.check;
import static support.Show.show;
import static support.Threads.awaitState;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import support.Show;

/** More threads hold, enter and wait on monitors than there are carriers, so this ends only if none is pinned. */
public class UnpinnedMonitors {
    static int counter;

    static void together(int count, java.util.function.IntFunction<Show.Action> task) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Show.Action action = task.apply(i);
            threads.add((i % 10 == 9 ? Thread.ofPlatform() : Thread.ofVirtual()).start(() -> {
                try {
                    action.run();
                } catch (Throwable thrown) {
                    show("failed", thrown);
                }
            }));
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static synchronized void count(int depth) {
        int before = counter;
        if (depth > 0) {
            count(depth - 1);
            return;
        }
        if (before % 7 == 0) {
            Thread.yield();
        }
        counter = before + 1;
    }

    public static void main(String[] args) throws Exception {
        CountDownLatch holders = new CountDownLatch(50);
        together(50, i -> () -> {
            Object own = new Object();
            synchronized (own) {
                holders.countDown();
                holders.await();
                if (!Thread.holdsLock(own)) {
                    show("lost a lock");
                }
            }
        });
        together(40, i -> () -> {
            for (int round = 0; round < 500; round++) {
                count(round % 20);
            }
        });
        show("counted", counter);

        ArrayDeque<Integer> queue = new ArrayDeque<>();
        long[] sum = {0};
        together(40, i -> () -> {
            for (int round = 0; round < 100; round++) {
                synchronized (queue) {
                    synchronized (queue) {
                        while (queue.size() == (i % 2 == 0 ? 3 : 0)) {
                            queue.wait(i % 3);
                        }
                    }
                    if (i % 2 == 0) {
                        queue.add(round);
                    } else {
                        sum[0] += queue.remove();
                    }
                    queue.notifyAll();
                }
            }
        });
        show("passed on", sum);

        Object lock = new Object();
        Thread waiter = Thread.startVirtualThread(() -> {
            synchronized (lock) {
                check("timed out", () -> lock.wait(5));
                check("notified", lock::wait);
                check("interrupted", lock::wait);
                show("after", Thread.holdsLock(lock), Thread.currentThread().isInterrupted());
            }
            check("not the owner", lock::wait);
        });
        awaitState(waiter, Thread.State.WAITING);
        synchronized (lock) {
            show("waiting", waiter.getStackTrace()[0].getMethodName());
            lock.notify();
            awaitState(waiter, Thread.State.BLOCKED);
        }
        awaitState(waiter, Thread.State.WAITING);
        synchronized (lock) {
            waiter.interrupt();
            awaitState(waiter, Thread.State.BLOCKED);
        }
        waiter.join();

        Thread blocked;
        synchronized (lock) {
            blocked = Thread.startVirtualThread(() -> {
                synchronized (lock) {
                    show("entered");
                }
            });
            awaitState(blocked, Thread.State.BLOCKED);
            show("blocked", blocked.getStackTrace()[0].getMethodName());
        }
        blocked.join();
    }
}
