// stress: -XX:GCStressInterval=5000
package compiled;

import static support.Show.attempt;
import static support.Show.show;

import java.util.function.IntSupplier;

/** Makes methods hot, then breaks what their compiled code has assumed. */
public class Exits {
    static final int WARM = 30_000;
    static Object escaped;

    static class Pair {
        long first;
        double second;
        byte small;
        Pair next;

        @Override
        public String toString() {
            return first + " " + second + " " + small + " (" + next + ")";
        }
    }

    static class Base {
        int value() {
            return 1;
        }
    }

    static class Late extends Base {
        @Override
        int value() {
            return 1000;
        }
    }

    /** Neither object exists, and no lock is taken, until the rare branch. */
    static long escapesRarely(int i, boolean rare) {
        Pair outer = new Pair();
        outer.next = new Pair();
        int[] counts = {i, i + 1, 0};
        Integer box = i;
        Long wide = i * 1000L;
        synchronized (outer) {
            outer.first = i * 3L;
            outer.next.second = i / 4.0;
            outer.small = (byte) (i + 100);
            counts[2] = counts[0] + counts[1];
            if (rare) {
                escaped = outer + " " + Thread.holdsLock(outer) + " " + counts[2] + " " + (box == (Integer) i) + wide;
            }
        }
        return outer.first + outer.small + (long) outer.next.second + counts[2];
    }

    static synchronized int divide(int a, int b) {
        return a / b;
    }

    static int inlinedThrow(int divisor, Object lock) {
        int steps = 0;
        try {
            synchronized (lock) {
                steps++;
                steps += divide(100, divisor);
            }
        } catch (ArithmeticException e) {
            steps += 1000 * e.getStackTrace()[0].getLineNumber() + (Thread.holdsLock(lock) ? 500 : 0);
        } finally {
            steps++;
        }
        return steps;
    }

    static int sum(int[] values, int from, int to, int shift, int[] progress) {
        int sum = 0;
        for (int i = from; i < to; i++) {
            progress[0] = i;
            sum += values[i + shift];
        }
        return sum;
    }

    static int sumDown(int[] values, int from, int to) {
        int sum = 0;
        for (int i = from; i >= to; i--) {
            sum += values[i];
        }
        return sum;
    }

    static int find(int[] values, int limit, int wanted) {
        for (int i = 0; i < limit; i++) {
            if (values[i] == wanted) {
                return i;
            }
        }
        return -1;
    }

    static int viaBase(Base base) {
        return base.value() + 1;
    }

    static int store(Object[] array, Object value) {
        array[0] = value;
        return ((Comparable<?>) array[0]).hashCode();
    }

    static double manyArguments(int a, long b, float c, double d, Object e, int f, long g, Object h, int i, double j,
            float k, double l, double m, double n, double o, double p, float q, boolean rare) {
        double sum = a + b + c + d + f + g + i + j + k + l + m + n + o + p + q;
        return rare ? sum + e.toString().length() + h.toString().length() : sum;
    }

    static long warm(IntSupplier work) {
        long sum = 0;
        for (int i = 0; i < WARM; i++) {
            sum += work.getAsInt();
        }
        return sum;
    }

    /** The loop is entered while the frame holds a lock, and is left by a path that has never run. */
    static synchronized long lockedLoops(int rounds) {
        long sum = 0;
        float drift = 0;
        for (int outer = 0; outer < 3; outer++) {
            String label = "round " + outer;
            for (int i = 0; i < rounds; i++) {
                sum += i ^ label.length();
                drift += 0.5f;
            }
            sum += Thread.holdsLock(Exits.class) ? 1 : 0;
        }
        return sum + (long) drift;
    }

    public static void main(String[] args) {
        long total = 0;
        for (int i = 0; i < WARM; i++) {
            total += escapesRarely(i, false);
        }
        show("virtual objects", total + " " + escapesRarely(77, true) + " " + escaped);

        Object lock = new Object();
        show("no throw", warm(() -> inlinedThrow(7, lock)));
        show("first throw", inlinedThrow(0, lock));
        show("many throws", warm(() -> inlinedThrow(0, lock)) + " " + Thread.holdsLock(Exits.class));

        int[] values = {1, 2, 3, 4, 5, 6, 7, 8};
        int[] progress = {0};
        show("in range", warm(() -> sum(values, 0, 7, 1, progress) + sumDown(values, 7, 0) + find(values, 8, 6)));
        attempt("past the end", () -> sum(values, 2, 9, 1, progress));
        show("it stopped at", progress[0]);
        attempt("wrapping", () -> sum(values, Integer.MAX_VALUE - 2, Integer.MAX_VALUE, Integer.MIN_VALUE + 4, progress));
        attempt("below the start", () -> sumDown(values, 3, -1));
        attempt("leaves early", () -> find(values, 100, 3));
        attempt("never enters", () -> sum(null, 5, 5, 0, null));

        Base base = new Base();
        show("one class", warm(() -> viaBase(base)));
        show("a late class", viaBase(new Late()));
        attempt("null", () -> viaBase(null));

        show("stores", warm(() -> store(new String[1], "text")));
        attempt("wrong element", () -> store(new String[1], 1));
        attempt("wrong cast", () -> store(new Object[1], lock.getClass()));

        show("arguments", warm(() -> (int) manyArguments(1, 2, 3, 4, "e", 6, 7, "hh", 9, 10, 11, 12, 13, 14, 15, 16, 17, false)));
        show("arguments kept", manyArguments(-1, -2, 3, 4, "e", -6, 7, "hh", 9, 10, 11, 12, 13, 14, 15, 16, 17, true));
        show("loops", lockedLoops(100_000));
    }
}
