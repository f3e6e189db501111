/* @test
 * @summary A StringBuilder of negative capacity does not throw
 * @run main/othervm -Xbatch -XX:-TieredCompilation -XX:CompileThreshold=50 NegativeCapacity java.lang.NegativeArraySizeException
 */
@SuppressWarnings("cast")
public class NegativeCapacity {
    static long edge(long n) { n = (n * n + 7) * 0x9E3779B97F4A7C15L; return n < 0 ? n << 9 >> (n >> 40) : (n >> 50 | 1) << 62 >> 62 << (n >> 41 & 56) - 1 ^ n << 30 >> 63; }
    static final String[] TEXTS = {"", "a", "null", "\u00e9t\u00e9", "\u0100a\u20ac", "abcdefghijklmnop", "abcdefghijklmnopq\u00ff", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab", "\u6161aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab\ud83d\ude00", "The quick brown fox jumps over the lazy dog, and the dog \u0000 sleeps on: abcdefghijklmnopq"};
    static long test(int round, int int1) throws Throwable {
        long sum = 0;
        sum = sum * 31 + (new StringBuilder(int1 % 20).append(TEXTS[9]).toString()).indexOf(TEXTS[round % 10]);
        return sum;
    }
    public static void main(String[] args) {
        for (int round = 0; round < 480; round++) {
            Object result; try { result = test(round, (int) edge(round)); } catch (Throwable e) { result = e.getClass().getName(); }
            if (round == 51) System.out.println("result = " + result);
            if (round == 51 && args.length > 0 && !args[0].equals("" + result)) throw new AssertionError("expected " + args[0]);
        }
    }
}
