// flags: -Djdk.virtualThreadScheduler.parallelism=4 --add-opens=java.base/java.lang=ALL-UNNAMED
package since21;

import static support.Show.show;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A `long` in a frame that moves to another carrier keeps its value, even if that is the address of the first carrier. */
public class MovedFrames {
    static final AtomicInteger CHANGED = new AtomicInteger();

    static long hold(long value, Object lock) {
        synchronized (lock) {
            lock.notify();
        }
        Thread.yield();
        synchronized (lock) {
            return value;
        }
    }

    static long[] carrierAddresses() throws ReflectiveOperationException {
        Field address = Thread.class.getDeclaredField("eetop");
        address.setAccessible(true);
        List<Long> addresses = new ArrayList<>();
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().startsWith("ForkJoinPool")) {
                addresses.add(address.getLong(thread));
            }
        }
        return addresses.stream().mapToLong(Long::longValue).toArray();
    }

    static void run(long[] values) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            threads.add(Thread.startVirtualThread(() -> {
                Object lock = new Object();
                for (int round = 0; round < 10_000; round++) {
                    if (hold(values[round % values.length], lock) != values[round % values.length]) {
                        CHANGED.incrementAndGet();
                    }
                }
            }));
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    public static void main(String[] args) throws Exception {
        run(new long[] {1});
        run(carrierAddresses());
        show("changed", CHANGED.get());
    }
}
