import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import jdk.internal.misc.Unsafe;

/** Prints where statics start, then the size and field offsets of the classes C0_0, C0_1, ..., C1_0 and so on. */
public class Offsets {
    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    public static void main(String[] args) throws Exception {
        System.out.println(UNSAFE.staticFieldOffset(Offsets.class.getDeclaredField("UNSAFE")));
        for (int family = 0; find(family, 0) != null; family++) {
            for (int depth = 0; find(family, depth) != null; depth++) {
                print(find(family, depth));
            }
        }
    }

    static Class<?> find(int family, int depth) {
        return Class.forName(Offsets.class.getModule(), "C" + family + "_" + depth);
    }

    static void print(Class<?> type) throws InstantiationException {
        List<Long> offsets = new ArrayList<>();
        for (Field field : type.getDeclaredFields()) {
            boolean isStatic = Modifier.isStatic(field.getModifiers());
            offsets.add(isStatic ? UNSAFE.staticFieldOffset(field) : UNSAFE.objectFieldOffset(field));
        }
        // The first instance initialises the class, which allocates too.
        UNSAFE.allocateInstance(type);
        long before = THREADS.getCurrentThreadAllocatedBytes();
        UNSAFE.allocateInstance(type);
        System.out.println(THREADS.getCurrentThreadAllocatedBytes() - before + " " + offsets);
    }
}
