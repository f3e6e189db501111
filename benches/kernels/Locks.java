import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Monitors, a ReentrantLock and an atomic: first alone, then shared by two threads. */
public class Locks {
    static final class Account {
        private final Lock lock = new ReentrantLock();
        private final AtomicLong operations = new AtomicLong();
        private long balance;
        private long points;

        synchronized void deposit(long amount) {
            balance += amount;
        }

        void transfer(Account to, long amount) {
            synchronized (this) {
                deposit(-amount);
            }
            to.deposit(amount);
        }

        void reward() {
            lock.lock();
            try {
                points += 2;
            } finally {
                lock.unlock();
            }
            operations.incrementAndGet();
        }
    }

    static void work(Account from, Account to, int rounds) {
        for (int i = 0; i < rounds; i++) {
            from.transfer(to, i);
            if (i % 4 == 0) {
                from.reward();
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Account first = new Account();
        Account second = new Account();
        work(first, second, 1_800_000);
        Thread other = new Thread(() -> work(first, second, 200_000));
        other.start();
        work(first, second, 200_000);
        other.join();
        System.out.println(second.balance + first.points + first.operations.get());
    }
}
