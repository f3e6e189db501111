package threads;

import static support.Show.show;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import support.Threads;

public class Monitors {
    static int total;
    static long nested;
    static final Deque<Integer> BUFFER = new ArrayDeque<>();

    static synchronized void add(int depth) {
        if (depth == 0) {
            nested++;
        } else {
            add(depth - 1);
        }
    }

    static void waitDeep(Object lock, int depth) throws InterruptedException {
        synchronized (lock) {
            if (depth == 0) {
                lock.wait(2);
            } else {
                waitDeep(lock, depth - 1);
            }
        }
    }

    static int exchange(Integer item) throws InterruptedException {
        synchronized (BUFFER) {
            while (item == null ? BUFFER.isEmpty() : BUFFER.size() == 2) {
                BUFFER.wait();
            }
            BUFFER.notifyAll();
            if (item == null) {
                return BUFFER.remove();
            }
            BUFFER.add(item);
            return 0;
        }
    }

    public static void main(String[] args) throws Exception {
        Object lock = new Object();
        Set<Integer> hashes = ConcurrentHashMap.newKeySet();
        Threads.race(4, index -> {
            for (int i = 0; i < 30_000; i++) {
                synchronized (lock) {
                    total++;
                    if (i % 10_000 == 5000) {
                        // A held monitor and its hash both survive a move.
                        System.gc();
                    }
                }
                add(i % 3);
                if (i % 1000 == index) {
                    hashes.add(lock.hashCode());
                }
            }
        });
        show("counts", total, nested, hashes.size(), Thread.holdsLock(lock));

        Object fresh = new Object();
        synchronized (fresh) {
            int hash = fresh.hashCode();
            waitDeep(fresh, 600);
            show("after a deep wait", Thread.holdsLock(fresh), hash == System.identityHashCode(fresh));
            Threads.start("stranger", fresh::notifyAll).join();
        }
        show("released", Thread.holdsLock(fresh));

        AtomicLong sum = new AtomicLong();
        Threads.race(4, index -> {
            for (int i = 0; i < 1000; i++) {
                sum.addAndGet(exchange(index % 2 == 0 ? i : null));
            }
        });
        show("handed over", sum, BUFFER);

        long[] accounts = new long[8];
        Object[] locks = Stream.generate(Object::new).limit(accounts.length).toArray();
        Threads.race(4, index -> {
            for (int i = 0; i < 20_000; i++) {
                int from = (i + index) % 4;
                int to = 4 + i % 4;
                synchronized (locks[from]) {
                    synchronized (locks[to]) {
                        accounts[from] -= i;
                        accounts[to] += i;
                    }
                }
            }
        });
        show("accounts", accounts);
    }
}
