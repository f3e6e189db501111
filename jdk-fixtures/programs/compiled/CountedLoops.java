// flags: -XX:+UseCountedLoopSafepoints -XX:LoopStripMiningIter=1000
package compiled;

import static support.Show.show;

import java.util.Arrays;

/** Loops that are cut into strips go round exactly as often as before, and still stop for a safepoint. */
public class CountedLoops {
    static long state;

    static long up(int from, int to) {
        long sum = 0;
        for (int i = from; i < to; i++) sum = 31 * sum + i;
        return sum;
    }

    static long upTo(int from, int to) {
        long sum = 0;
        for (int i = from; i <= to; i += 7) sum = 31 * sum + i;
        return sum;
    }

    static long down(long from, long to) {
        long sum = 0;
        for (long i = from; i > to; i--) sum = 31 * sum + i;
        return sum;
    }

    static long wrapping(int from, int to) {
        long sum = 0;
        int i = from;
        do sum = 31 * sum + i; while (++i < to);
        return sum;
    }

    /** A `long` of state at each of 2^31 steps, over and over: no test waits for it to end. */
    static void forEver() {
        while (true) {
            long value = state;
            for (int i = 0; i < Integer.MAX_VALUE; i++) value = value / 3 * 31 + i;
            state = value;
        }
    }

    static int checksum(Object array) {
        return array instanceof long[] longs ? Arrays.hashCode(longs) : Arrays.deepHashCode((Object[]) array);
    }

    /** These work in pieces, between which the arrays may move. */
    static void bulk() {
        long[] longs = new long[200_000];
        Arrays.setAll(longs, index -> index * 0x9e3779b9L);
        System.arraycopy(longs, 0, longs, 1001, 190_000);
        System.arraycopy(longs, 77, longs, 0, 190_000);
        Integer[] boxes = new Integer[200_000];
        Arrays.setAll(boxes, index -> index);
        System.arraycopy(boxes, 0, boxes, 3, 150_000);
        String text = "ab".repeat(400_000) + "needle";
        show("bulk", checksum(longs.clone()), checksum(boxes.clone()), checksum(new String[300_000]), text.hashCode(),
                text.indexOf("needle"), text.indexOf('n'), text.compareTo(text.replace('d', 'f')),
                ("x".repeat((256 << 10) - 2) + "needle").indexOf("needle"));
    }

    public static void main(String[] args) throws InterruptedException {
        int max = Integer.MAX_VALUE, min = Integer.MIN_VALUE;
        long sum = 0;
        for (int length = 0; length < 30_000; length += 97) {
            sum += up(-5, length) + up(max - length, max) + up(min, min + length);
            sum += upTo(0, length) + upTo(max - length - 7, max - 7);
            sum += down(length, 0) + down(Long.MIN_VALUE + length, Long.MIN_VALUE) + down(Long.MAX_VALUE, Long.MAX_VALUE - length);
            sum += wrapping(0, length) + wrapping(max, min + length);
        }
        show("sum", sum);

        Thread worker = new Thread(CountedLoops::forEver);
        worker.setDaemon(true);
        worker.start();
        Thread collector = new Thread(() -> {
            for (int i = 0; i < 30; i++) {
                System.gc();
                java.util.concurrent.locks.LockSupport.parkNanos(5_000_000);
            }
        });
        collector.start();
        bulk();
        collector.join();
    }
}
