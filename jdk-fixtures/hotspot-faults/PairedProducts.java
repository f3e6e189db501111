/* @test
 * @summary The compiler crashes on sums of products of shorts
 * @run main/othervm -Xbatch -XX:-TieredCompilation -XX:CompileThreshold=30 PairedProducts
 */
@SuppressWarnings("cast")
public class PairedProducts {
    static long edge(long n) { n = (n * n + 7) * 0x9E3779B97F4A7C15L; return n < 0 ? n << 9 >> (n >> 40) : (n >> 50 | 1) << 62 >> 62 << (n >> 41 & 56) - 1 ^ n << 30 >> 63; }
    static final short[] SHORTS = new short[288]; static { for (int k = 0; k < 288; k++) SHORTS[k] = (short) edge(k); }
    static final int[] SMALL_INTS = new int[288]; static { for (int k = 0; k < 288; k++) SMALL_INTS[k] = (int) (k * k * 31 % 1009 / 3.0 - 99); }
    static final short[] shortTable = SHORTS.clone();
    static long test(int round, int[] ints1) throws Throwable {
        long sum = 0;
        for (int i1 = 2; i1 < 32 / 2; i1++) ints1[i1] += shortTable[2 * i1 + 2] * shortTable[2 * i1] + shortTable[2 * i1 + 1] * shortTable[2 * i1 + 1];
        return sum;
    }
    public static void main(String[] args) {
        for (int round = 0; round < 120; round++) {
            int[] ints1 = SMALL_INTS.clone();
            try { test(round, ints1); } catch (Throwable e) { }
        }
    }
}
