package instructions;

import static support.Show.show;

/** Every int and long operation on every pair of boundary values. */
public class Integers {
    static final int[] INTS = {0, 1, -1, 2, 31, 32, 33, -33, 127, 128, 255, 32768, 65535, Integer.MAX_VALUE, Integer.MIN_VALUE};
    static final long[] LONGS = {0, 1, -1, 63, 64, 1L << 31, 1L << 32, -(1L << 32), 0x123456789abcdefL, Long.MAX_VALUE, Long.MIN_VALUE};

    public static void main(String[] args) {
        for (int a : INTS) {
            show("unary", a, -a, (byte) a, (int) (char) a, (short) a, (long) a, (float) a, (double) a);
            show("constants", a + 1, a - 128, a * 7, a / 8, a / -1, a % 8, a % -1, a / 7, a << 33, a >> 31, a >>> 1, a & 255, 100 - a);
            for (int b : INTS) {
                show("int", a + b, a - b, a * b, a & b, a | b, a ^ b, a << b, a >> b, a >>> b, a < b, a <= b, a == b);
                if (b != 0) {
                    show("divide", a / b, a % b);
                }
            }
        }
        for (long a : LONGS) {
            show("unary", a, -a, (int) a, (float) a, (double) a, a / -1, a % -1, a / 16, a % 10, a << 65, a + 0x100000000L);
            for (long b : LONGS) {
                show("long", a + b, a - b, a * b, a & b, a | b, a ^ b, a << b, a >> b, a >>> b, a < b, a >= b, a != b);
                if (b != 0) {
                    show("divide", a / b, a % b, Math.multiplyHigh(a, b), Long.divideUnsigned(a, b));
                }
            }
        }
        int i = 5;
        i = i++ + ++i * i--;
        i += i += 1000;
        int old = i + (i = 3) + i;
        show("order", i, old);
    }
}
