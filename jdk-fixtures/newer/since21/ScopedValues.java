package since21;

import static support.Show.show;

import java.util.ArrayList;
import java.util.List;

public class ScopedValues {
    static final ScopedValue<Integer> DEPTH = ScopedValue.newInstance();

    static void overflow() {
        ScopedValue.where(DEPTH, DEPTH.get() + 1).run(ScopedValues::overflow);
    }

    public static void main(String[] args) throws Exception {
        long[] sums = new long[8];
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < sums.length; i++) {
            int index = i;
            threads.add(Thread.startVirtualThread(() -> ScopedValue.where(DEPTH, index).run(() -> {
                for (int round = 0; round < 3000; round++) {
                    ScopedValue.where(DEPTH, round).run(Thread::yield);
                    sums[index] += DEPTH.get();
                }
            })));
        }
        for (Thread thread : threads) {
            thread.join();
        }
        show("sums", sums, DEPTH.isBound());
        ScopedValue.where(DEPTH, 7).run(() -> {
            try {
                overflow();
            } catch (StackOverflowError error) {
                show("after an overflow", DEPTH.get());
            }
        });
        show("outside", DEPTH.isBound());
    }
}
