package linking;

import static support.Show.show;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import support.Threads;

/** Threads wait for the one that initialises a class, and then all see the result. */
public class InitialisationRace {
    static final AtomicInteger runs = new AtomicInteger();

    static int slowly() {
        LockSupport.parkNanos(30_000_000);
        return runs.incrementAndGet();
    }

    static class Slow { static int value = slowly(); static int read() { return value; } }
    static class Doomed { static int value = slowly() / (runs.get() - 2); }

    public static void main(String[] args) throws Exception {
        int[] seen = new int[6];
        Threads.race(seen.length, index -> seen[index] = index % 2 == 0 ? Slow.value : Slow.read());
        show("seen", seen, runs);
        Queue<String> errors = new ConcurrentLinkedQueue<>();
        Threads.race(4, index -> {
            try {
                seen[index] = Doomed.value;
            } catch (LinkageError e) {
                errors.add(e.getClass().getSimpleName());
            }
        });
        show("errors", errors.stream().sorted().toList(), runs);
    }
}
