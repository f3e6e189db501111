package support;

import java.lang.reflect.Field;
import sun.misc.Unsafe;

public final class Unsafes {
    private Unsafes() {}

    public static Unsafe get() throws ReflectiveOperationException {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        return (Unsafe) field.get(null);
    }
}
