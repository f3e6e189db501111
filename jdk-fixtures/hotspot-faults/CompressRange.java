/* @test
 * @summary The range of Integer.compress is wrong
 * @run main/othervm -Xbatch -XX:-TieredCompilation -XX:CompileThreshold=10 CompressRange 11
 */
@SuppressWarnings("cast")
public class CompressRange {
    static long edge(long n) { n = (n * n + 7) * 0x9E3779B97F4A7C15L; return n < 0 ? n << 9 >> (n >> 40) : (n >> 50 | 1) << 62 >> 62 << (n >> 41 & 56) - 1 ^ n << 30 >> 63; }
    static long test(int round, int int1) throws Throwable {
        long sum = 0;
        int v1 = Integer.compress(Math.min(Math.max(int1, 1), -1), int1);
        sum = sum * 31 + (v1 < 0 ? 1 : 0) + (v1 > 0 ? 2 : 0) + (v1 == 0 ? 4 : 0) + (v1 >= 1 ? 8 : 0) + (v1 & 1);
        return sum;
    }
    public static void main(String[] args) {
        for (int round = 0; round < 160; round++) {
            Object result; try { result = test(round, (int) edge(round)); } catch (Throwable e) { result = e.getClass().getName(); }
            if (round == 16) System.out.println("result = " + result);
            if (round == 16 && args.length > 0 && !args[0].equals("" + result)) throw new AssertionError("expected " + args[0]);
        }
    }
}
