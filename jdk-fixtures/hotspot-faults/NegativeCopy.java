/* @test
 * @summary The compiler crashes on an arraycopy whose length may be -1
 * @run main/othervm -Xbatch -XX:CompileThresholdScaling=0.01 NegativeCopy
 */
@SuppressWarnings("cast")
public class NegativeCopy {
    static long edge(long n) { n = (n * n + 7) * 0x9E3779B97F4A7C15L; return n < 0 ? n << 9 >> (n >> 40) : (n >> 50 | 1) << 62 >> 62 << (n >> 41 & 56) - 1 ^ n << 30 >> 63; }
    static final double[] DOUBLES = new double[288]; static { for (int k = 0; k < 288; k++) DOUBLES[k] = edge(k) / (double) (k % 7 - 2); }
    static final int[] SMALL_INTS = new int[288]; static { for (int k = 0; k < 288; k++) SMALL_INTS[k] = (int) (k * k * 31 % 1009 / 3.0 - 99); }
    static final double[] doubleTable = DOUBLES.clone();
    static long call1(int round, int x1, int[] a1) throws Throwable {
        long sum = 0;
        System.arraycopy(doubleTable, (16 + (round & 255)), doubleTable, (16 + (round & 255)), (round == 528) ? -1 : 4);
        return sum + (long) x1;
    }
    static long test(int round, int int1, int[] ints1) throws Throwable {
        long sum = 0;
        sum += call1(round, int1, ints1);
        return sum;
    }
    public static void main(String[] args) {
        for (int round = 0; round < 640; round++) {
            int[] ints1 = SMALL_INTS.clone();
            try { test(round, (int) edge(round), ints1); } catch (Throwable e) { }
        }
    }
}
