import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Reads a good address as often as its argument says, and then a bad one. */
public class Crash {
    static int read(Unsafe unsafe, long address) {
        return unsafe.getInt(address);
    }

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        long good = unsafe.allocateMemory(4);
        int sum = 0;
        for (int left = Integer.parseInt(args[0]); ; left--) {
            sum += read(unsafe, 8 + (good - 8) * Integer.signum(left));
        }
    }
}
