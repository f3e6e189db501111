/* @test
 * @summary The JVM crashes on a lock of a new object in a loop
 * @run main/othervm -Xbatch -XX:CompileThresholdScaling=0.01 -XX:-EliminateLocks LocksInLoop
 */
import java.util.*;
@SuppressWarnings("cast")
public class LocksInLoop {
    static long digest;
    static void see(long value) { digest = (digest ^ digest >>> 29) * 0x9E3779B97F4A7C15L + value; }
    static void see(Throwable thrown) { see(thrown.getClass().getName().hashCode()); }
    static void seen(int number) { System.out.print("method ".concat(Integer.toString(number)).concat(": ").concat(Long.toHexString(digest)).concat("\n")); digest = 0; }
    static long edge(long n) { n = (n * n + 7) * 0x9E3779B97F4A7C15L; return n < 0 ? n << 9 >> (n >> 40) : (n >> 50 | 1) << 62 >> 62 << (n >> 41 & 56) - 1 ^ n << 30 >> 63; }
    static final int[] INTS = new int[288]; static { for (int k = 0; k < 288; k++) INTS[k] = (int) edge(k); }
    static final byte[] BYTES = new byte[288]; static { for (int k = 0; k < 288; k++) BYTES[k] = (byte) edge(k); }
    static final char[] CHARS = new char[288]; static { for (int k = 0; k < 288; k++) CHARS[k] = (char) edge(k); }
    static final float[] FLOATS = new float[288]; static { for (int k = 0; k < 288; k++) FLOATS[k] = edge(k) / (float) (k % 7 - 2); }
    static final double[] DOUBLES = new double[288]; static { for (int k = 0; k < 288; k++) DOUBLES[k] = edge(k) / (double) (k % 7 - 2); }
    static final int[] SMALL_INTS = new int[288]; static { for (int k = 0; k < 288; k++) SMALL_INTS[k] = (int) (k * k * 31 % 1009 / 3.0 - 99); }
    static final long[] SMALL_LONGS = new long[288]; static { for (int k = 0; k < 288; k++) SMALL_LONGS[k] = (long) (k * k * 31 % 1009 / 3.0 - 99); }
    static final float[] SMALL_FLOATS = new float[288]; static { for (int k = 0; k < 288; k++) SMALL_FLOATS[k] = (float) (k * k * 31 % 1009 / 3.0 - 99); }
    static final double[] SMALL_DOUBLES = new double[288]; static { for (int k = 0; k < 288; k++) SMALL_DOUBLES[k] = (double) (k * k * 31 % 1009 / 3.0 - 99); }
    static final byte[] SMALL_BYTES = new byte[288]; static { for (int k = 0; k < 288; k++) SMALL_BYTES[k] = (byte) (k * k * 31 % 1009 / 3.0 - 99); }
    static final char[] SMALL_CHARS = new char[288]; static { for (int k = 0; k < 288; k++) SMALL_CHARS[k] = (char) (k * k * 31 % 1009 / 3.0 - 99); }
    static float number(float x) { return x == x ? x : 1; }
    static double number(double x) { return x == x ? x : 1; }
    static class Cell { int value; long wide; Cell next; Cell(int value, Cell next) { this.value = value; this.next = next; } }
    static class M0 {
        static long longField = 5;
        static double doubleField = 5;
        static byte byteField = 5;
        static long test(int round, byte byte2, int[] ints1, long[] longs1, float[] floats1, double[] doubles1, byte[] bytes1, char[] chars1, int[] ints2, float[] floats2, double[] doubles2, byte[] bytes2, char[] chars2, int[] intsAlias, float[] floatsAlias, double[] doublesAlias, byte[] bytesAlias, char[] charsAlias, int[] intsOrNull, long[] longsOrNull, byte[] bytesOrNull) throws Throwable {
            long sum = 0; long long3 = 3;
            for (int i1 = 16; i1 != 16 + 64; i1++) {
                bytesAlias[i1 + ((182 - 1 - round) >> 31 & 272)] = bytesAlias[i1];
                synchronized (new Object()) {
                    Cell c1 = new Cell(intsAlias[i1 + 1] & (i1 | intsOrNull[i1 + 1]), null);
                    doublesAlias[i1 - 8] += (doubleField = (double) charsAlias[i1 + 1]);
                    floatsAlias[i1] = floatsAlias[i1 + 2];
                    Cell c2 = new Cell((intsOrNull[i1 + 2] | intsAlias[i1]) & i1, null);
                    if ((((round >= 169 && (i1 & 7) == 1) ? longField : (longsOrNull[i1 + 2] & long3)) < -5 || ((round >= 169 && (i1 & 7) == 1) ? longField : (longsOrNull[i1 + 2] & long3)) < 100)) break;
                    sum += c2.value + c2.wide;
                    sum += c1.value + c1.wide;
                }
                for (long l1 = 16; l1 < 16 + 2; l1 += 3) {
                    bytesOrNull[16] = Byte.valueOf(bytesOrNull[((int) l1) + 2]).byteValue();
                    bytesAlias[272 - ((int) l1)] -= Byte.valueOf(bytesAlias[((int) l1) + 1]).byteValue();
                    bytesAlias[272 - ((int) l1)] = bytesOrNull[((int) l1) + 2];
                    bytesOrNull[288 - i1] = byte2;
                }
                byteField--;
            }
            return sum + long3 * 7L;
        }
        public static void main(String[] args) {
            for (int round = 0; round < 240; round++) {
                int[] ints1 = SMALL_INTS.clone(); long[] longs1 = SMALL_LONGS.clone(); float[] floats1 = SMALL_FLOATS.clone(); double[] doubles1 = SMALL_DOUBLES.clone(); byte[] bytes1 = SMALL_BYTES.clone(); char[] chars1 = SMALL_CHARS.clone(); int[] ints2 = INTS.clone(); float[] floats2 = FLOATS.clone(); double[] doubles2 = DOUBLES.clone(); byte[] bytes2 = BYTES.clone(); char[] chars2 = CHARS.clone();
                try { see(test(round, (byte) edge(round + 999), ints1, longs1, floats1, doubles1, bytes1, chars1, ints2, floats2, doubles2, bytes2, chars2, round % 4 == 3 ? ints1 : ints2, round % 4 == 3 ? floats1 : floats2, round % 4 == 3 ? doubles1 : doubles2, round % 4 == 3 ? bytes1 : bytes2, round % 4 == 3 ? chars1 : chars2, round >= 195 && (round - 195) % 4 == 0 ? null : ints1, round >= 182 && (round - 182) % 4 == 0 ? null : longs1, round >= 182 && (round - 182) % 4 == 0 ? null : bytes1)); } catch (Throwable e) { see(e); }
                see(longField);
                see(Double.hashCode(doubleField));
                see(byteField);
                if (round % 13 == 0 && round > 80) { see(Arrays.hashCode(ints1)); see(Arrays.hashCode(longs1)); see(Arrays.hashCode(floats1)); see(Arrays.hashCode(doubles1)); see(Arrays.hashCode(bytes1)); see(Arrays.hashCode(chars1)); see(Arrays.hashCode(ints2)); see(Arrays.hashCode(floats2)); see(Arrays.hashCode(doubles2)); see(Arrays.hashCode(bytes2)); see(Arrays.hashCode(chars2)); }
            }
        }
    }
    static class M1 {
        static int intField = 5;
        static long test(int round, int[] ints2, Cell cellOrNull) throws Throwable {
            long sum = 0; int int4 = round;
            for (int i1 = 16 + (round & 3); i1 < 16 + 5; i1 += 3) {
                (new Cell(intField, cellOrNull)).value += 33;
                sum -= ((-4097) | (ints2[i1] / -7));
            }
            for (int i2 = 16; i2 < Math.min(15 + 256, int4 | 32); i2 += 7) {
                sum -= ints2[i2 - 1];
            }
            return sum + int4 * 7L;
        }
        public static void main(String[] args) {
            for (int round = 0; round < 240; round++) {
                int[] ints2 = INTS.clone();
                try { see(test(round, ints2, round >= 195 && (round - 195) % 4 == 0 ? null : new Cell(round, null))); } catch (Throwable e) { see(e); }
                see(intField);
                if (round % 13 == 0 && round > 80) { see(Arrays.hashCode(ints2)); }
            }
        }
    }
    public static void main(String[] args) {
        for (int k = 0; k < (args.length == 0 ? 2 : args.length); k++) {
            int number = args.length == 0 ? k : Integer.parseInt(args[k]);
            switch (number) {
                case 0: M0.main(args); break;
                case 1: M1.main(args); break;
            }
            seen(number);
        }
    }
}
