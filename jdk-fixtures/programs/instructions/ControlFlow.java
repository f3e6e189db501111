// stress: -XX:GCStressInterval=20
package instructions;

import static support.Show.show;

public class ControlFlow {
    enum Roast { LIGHT, MEDIUM, DARK }

    static long counter;
    long wide;

    static int dense(int key) {
        return switch (key) {
            case -2 -> 1;
            case -1, 0 -> 2;
            case 2 -> 3;
            default -> 4;
        };
    }

    static int sparse(int key) {
        return switch (key) {
            case Integer.MIN_VALUE -> 1;
            case 0 -> 2;
            case 1000 -> 3;
            case Integer.MAX_VALUE -> 4;
            default -> 5;
        };
    }

    static int unwinding(int mode, StringBuilder log) {
        for (int round = 0; round < 3; round++) {
            try {
                try {
                    if (mode == 0) {
                        continue;
                    }
                    if (mode == 1) {
                        break;
                    }
                    return 10 / (mode - 3);
                } finally {
                    log.append('i');
                }
            } catch (ArithmeticException e) {
                log.append('c');
            } finally {
                log.append('o');
            }
        }
        return -1;
    }

    static double many(byte a, long b, float c, double d, char e, Object f, short g, long h, double i, int j, float k, boolean l) {
        return a + b * 2 + c * 3 + d * 5 + e * 7 + f.hashCode() + g * 11 + h * 13 + i * 17 + j * 19 + k * 23 + (l ? 1 : 0);
    }

    static int ackermann(int m, int n) {
        return m == 0 ? n + 1 : n == 0 ? ackermann(m - 1, 1) : ackermann(m - 1, ackermann(m, n - 1));
    }

    public static void main(String[] args) {
        for (int key : new int[] {Integer.MIN_VALUE, -3, -2, -1, 0, 1, 2, 3, 1000, Integer.MAX_VALUE}) {
            show("switch", key, dense(key), sparse(key));
        }
        for (String key : new String[] {"Aa", "BB", ""}) {
            show("string switch", switch (key) { case "Aa" -> 1; case "BB" -> 2; default -> 3; });
        }
        for (Roast roast : Roast.values()) {
            show("enum switch", switch (roast) { case LIGHT -> 1; case MEDIUM, DARK -> 2; });
        }
        for (int mode = 0; mode < 4; mode++) {
            StringBuilder log = new StringBuilder();
            show("finally", unwinding(mode, log), log);
        }
        ControlFlow object = new ControlFlow();
        long[] longs = {1, 2};
        int[] ints = {1, 0};
        show("shuffles", longs[1]++, longs[0] += longs[1] = 7, object.wide++, object.wide = counter = 9, ints[ints[0]--] = ints[0]++ + 4);
        show("after", longs, ints, object.wide, counter);
        show("arguments", many((byte) -1, 2, 3, 4, 'e', "f", (short) 7, 8, 9, 10, 11, true), ackermann(2, 3));
    }
}
