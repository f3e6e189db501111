/* @test
 * @summary A vector loop counts the leading zeros of a char, not of its int
 * @run main/othervm -Xbatch -XX:CompileThresholdScaling=0.01 -Xmx24m CharLeadingZeros 31
 */
@SuppressWarnings("cast")
public class CharLeadingZeros {
    static long edge(long n) { n = (n * n + 7) * 0x9E3779B97F4A7C15L; return n < 0 ? n << 9 >> (n >> 40) : (n >> 50 | 1) << 62 >> 62 << (n >> 41 & 56) - 1 ^ n << 30 >> 63; }
    static final char[] CHARS = new char[288]; static { for (int k = 0; k < 288; k++) CHARS[k] = (char) edge(k); }
    static final char[] SMALL_CHARS = new char[288]; static { for (int k = 0; k < 288; k++) SMALL_CHARS[k] = (char) (k * k * 31 % 1009 / 3.0 - 99); }
    static final char[] charTable = CHARS.clone();
    static long test(int round, char[] chars1) throws Throwable {
        long sum = 0;
        for (int i1 = 16; i1 < 15 + 200; i1 += 2) {
            chars1[i1] = (char) Integer.numberOfLeadingZeros(chars1[i1] & charTable[i1]);
            chars1[(i1 + 1)] = (char) Integer.numberOfLeadingZeros(chars1[(i1 + 1)] & charTable[(i1 + 1)]);
        }
        return sum;
    }
    public static void main(String[] args) {
        for (int round = 0; round < 240; round++) {
            char[] chars1 = SMALL_CHARS.clone();
            Object result; try { result = test(round, chars1); } catch (Throwable e) { result = e.getClass().getName(); }
            if (round == 4) System.out.println("+chars1[180] = " + +chars1[180]);
            if (round == 4 && args.length > 0 && !args[0].equals("" + +chars1[180])) throw new AssertionError("expected " + args[0]);
        }
    }
}
