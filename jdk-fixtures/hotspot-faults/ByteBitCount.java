/* @test
 * @summary A vector loop counts the bits of a byte, not of its int
 * @run main/othervm -Xbatch -XX:-TieredCompilation -XX:CompileThreshold=50 ByteBitCount 28
 */
@SuppressWarnings("cast")
public class ByteBitCount {
    static final byte[] SMALL_BYTES = new byte[288]; static { for (int k = 0; k < 288; k++) SMALL_BYTES[k] = (byte) (k * k * 31 % 1009 / 3.0 - 99); }
    static long test(int round, byte[] bytes1) throws Throwable {
        long sum = 0;
        int offset1 = round % 5;
        for (int i1 = 18; i1 < 8 + 64; i1++) {
            bytes1[(i1 + offset1) + 16] = (byte) Integer.bitCount(bytes1[(i1 + offset1)]);
        }
        return sum;
    }
    public static void main(String[] args) {
        for (int round = 0; round < 180; round++) {
            byte[] bytes1 = SMALL_BYTES.clone();
            Object result; try { result = test(round, bytes1); } catch (Throwable e) { result = e.getClass().getName(); }
            if (round == 34) System.out.println("bytes1[40] = " + bytes1[40]);
            if (round == 34 && args.length > 0 && !args[0].equals("" + bytes1[40])) throw new AssertionError("expected " + args[0]);
        }
    }
}
