/* @test
 * @summary Long.compress of the least long is wrong
 * @run main/othervm -Xbatch -XX:-TieredCompilation -XX:CompileThreshold=50 CompressMinimum 0
 */
@SuppressWarnings("cast")
public class CompressMinimum {
    static long edge(long n) { n = (n * n + 7) * 0x9E3779B97F4A7C15L; return n < 0 ? n << 9 >> (n >> 40) : (n >> 50 | 1) << 62 >> 62 << (n >> 41 & 56) - 1 ^ n << 30 >> 63; }
    static long test(int round, long long1) throws Throwable {
        long sum = 0;
        long v1 = Long.compress(Long.MIN_VALUE, long1);
        sum += (long) v1;
        return sum;
    }
    public static void main(String[] args) {
        for (int round = 0; round < 480; round++) {
            Object result; try { result = test(round, (long) edge(round)); } catch (Throwable e) { result = e.getClass().getName(); }
            if (round == 96) System.out.println("result = " + result);
            if (round == 96 && args.length > 0 && !args[0].equals("" + result)) throw new AssertionError("expected " + args[0]);
        }
    }
}
