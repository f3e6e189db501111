// stress: -XX:GCStressInterval=200
package threads;

import static support.Show.check;
import static support.Show.show;

import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import support.Show;
import support.Threads;

public class Interrupts {
    static void both(String label, Thread.State state, Show.Action block) throws InterruptedException {
        Thread.currentThread().interrupt();
        check(label + ", interrupted before", block);
        show("  flag", Thread.interrupted());
        Thread thread = Threads.start(label, () -> {
            check(label + ", interrupted during", block);
            show("  flag", Thread.currentThread().isInterrupted());
        });
        Threads.awaitState(thread, state);
        thread.interrupt();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        Object lock = new Object();
        both("sleep", Thread.State.TIMED_WAITING, () -> Thread.sleep(Long.MAX_VALUE));
        both("wait", Thread.State.WAITING, () -> {
            synchronized (lock) {
                try {
                    lock.wait();
                } finally {
                    show("  holds the lock", Thread.holdsLock(lock));
                }
            }
        });
        both("park", Thread.State.WAITING, () -> {
            while (!Thread.currentThread().isInterrupted()) {
                LockSupport.park();
            }
        });
        both("queue", Thread.State.TIMED_WAITING, () -> new SynchronousQueue<>().poll(1, TimeUnit.DAYS));

        LockSupport.unpark(Thread.currentThread());
        LockSupport.park();
        LockSupport.parkNanos(-1);
        LockSupport.parkUntil(0);
        LockSupport.parkUntil(System.currentTimeMillis() + 3);
        long start = System.nanoTime();
        Thread.sleep(20);
        show("slept long enough", System.nanoTime() - start >= 20_000_000);

        Thread unstarted = new Thread(() -> show("flag set before the start", Thread.interrupted()));
        unstarted.interrupt();
        LockSupport.unpark(unstarted);
        unstarted.start();
        unstarted.join();
        unstarted.interrupt();
        show("flag set after the end", unstarted.isInterrupted());

        Pipe pipe = Pipe.open();
        Thread reader = Threads.start("reader", () -> pipe.source().read(ByteBuffer.allocate(1)));
        Thread.sleep(20);
        reader.interrupt();
        reader.join();
        show("channel open", pipe.source().isOpen());
    }
}
