import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.ReentrantLock;

/** A program for tools to look at: it holds known objects and has a deadlock, until its input ends. */
public class Watched {
    static class Base {
        long inherited = 1L << 40;
    }

    static class Item extends Base {
        final int number;
        final Item next;
        boolean flag = true;
        char letter = '\u4e2d';
        short small = -2;
        byte tiny = -3;
        float ratio = 0.5f;
        double precise = 0.25;

        Item(int number, Item next) {
            this.number = number;
            this.next = next;
        }
    }

    static class Local {}

    static class Dead {}

    static class Stuck {
        static {
            try {
                start("waits for that", () -> new Stuck()).join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static Item items;
    static int[] large = new int[1 << 20];
    static Item[] many = new Item[1 << 18];

    public static void main(String[] args) throws Exception {
        for (int number = 0; number < 1000; number++) {
            items = new Item(number, items);
        }
        large[large.length - 1] = 7;
        many[many.length - 1] = items;
        deadlock();
        start("initializes", Stuck::new);
        Local local = new Local();
        new Dead();
        try {
            System.gc();
            large = Boolean.getBoolean("exhaust") ? new int[1 << 28] : large;
        } catch (OutOfMemoryError asked) {
            // Flags may have had the heap dumped for it.
        }
        new Dead();
        System.out.println("ready");
        System.in.read();
        System.out.println("finished with " + local.getClass());
    }

    static void deadlock() throws InterruptedException {
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        CyclicBarrier bothHold = new CyclicBarrier(2);
        Thread parked = start("wants the lock", () -> {
            synchronized (monitor) {
                meet(bothHold);
                lock.lock();
            }
        });
        Thread blocked = start("wants monitor", () -> {
            lock.lock();
            meet(bothHold);
            synchronized (monitor) {
                lock.unlock();
            }
        });
        while (!lock.hasQueuedThreads() || parked.getState() != Thread.State.WAITING
                || blocked.getState() != Thread.State.BLOCKED) {
            Thread.sleep(10);
        }
    }

    static Thread start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void meet(CyclicBarrier barrier) {
        try {
            barrier.await();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
