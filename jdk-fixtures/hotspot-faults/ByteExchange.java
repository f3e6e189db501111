/* @test
 * @summary getAndSet of a byte loses its sign
 * @run main/othervm -Xbatch -XX:-TieredCompilation -XX:CompileThreshold=10 ByteExchange -64
 */
import java.lang.invoke.*;
@SuppressWarnings("cast")
public class ByteExchange {
    static long edge(long n) { n = (n * n + 7) * 0x9E3779B97F4A7C15L; return n < 0 ? n << 9 >> (n >> 40) : (n >> 50 | 1) << 62 >> 62 << (n >> 41 & 56) - 1 ^ n << 30 >> 63; }
    static final byte[] SMALL_BYTES = new byte[288]; static { for (int k = 0; k < 288; k++) SMALL_BYTES[k] = (byte) (k * k * 31 % 1009 / 3.0 - 99); }
    static final VarHandle ELEMENT1 = MethodHandles.arrayElementVarHandle(byte[].class);
    static long test(int round, byte byte1, byte[] bytes1) throws Throwable {
        long sum = 0;
        byte[] a1 = bytes1; int at1 = 16; byte x1 = (byte) byte1;
        sum += (long) (byte) ELEMENT1.getAndSet(a1, at1, x1);
        return sum;
    }
    public static void main(String[] args) {
        for (int round = 0; round < 80; round++) {
            byte[] bytes1 = SMALL_BYTES.clone();
            Object result; try { result = test(round, (byte) edge(round), bytes1); } catch (Throwable e) { result = e.getClass().getName(); }
            if (round == 17) System.out.println("result = " + result);
            if (round == 17 && args.length > 0 && !args[0].equals("" + result)) throw new AssertionError("expected " + args[0]);
        }
    }
}
