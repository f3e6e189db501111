// stress: -XX:GCStressInterval=200
package threads;

import static support.Show.check;
import static support.Show.show;

import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import support.Threads;

public class Lifecycle {
    public static void main(String[] args) throws Exception {
        Object lock = new Object();
        CountDownLatch parked = new CountDownLatch(1);
        Thread thread = new Thread(() -> {
            try {
                synchronized (lock) {
                    lock.wait();
                }
                parked.await(1, TimeUnit.HOURS);
            } catch (InterruptedException e) {
                show("unexpected", e);
            }
        }, "worker");
        show("new", thread.getState(), thread.isAlive(), thread.getStackTrace());
        synchronized (lock) {
            thread.start();
            Threads.awaitState(thread, Thread.State.BLOCKED);
            show("blocked", thread.isAlive(), thread.getStackTrace()[0].getMethodName());
        }
        Threads.awaitState(thread, Thread.State.WAITING);
        show("waiting", (Object) Arrays.copyOf(thread.getStackTrace(), 3));
        synchronized (lock) {
            lock.notify();
            show("notified", thread.getState());
        }
        Threads.awaitState(thread, Thread.State.TIMED_WAITING);
        show("parked", thread.getStackTrace()[0], LockSupport.getBlocker(thread).getClass());
        check("start twice", thread::start);
        check("daemon too late", () -> thread.setDaemon(true));
        thread.setName("renamed");
        thread.setPriority(Thread.MAX_PRIORITY);
        thread.join(5);
        parked.countDown();
        thread.join();
        show("ended", thread.getState(), thread.isAlive(), thread.getThreadGroup(), thread.toString().replaceAll("#\\d+", "#"), thread.getStackTrace());

        InheritableThreadLocal<String> inherited = new InheritableThreadLocal<>();
        inherited.set("from main");
        Threads.start("child", () -> show("inherited", inherited.get(), Thread.currentThread().getState())).join();
        AtomicInteger ran = new AtomicInteger();
        for (int i = 0; i < 20; i++) {
            Threads.race(10, index -> ran.incrementAndGet());
        }
        show("many threads", ran, Thread.activeCount());
    }
}
