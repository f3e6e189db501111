package compiled;

import static support.Show.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.TreeSet;

/** A caller-sensitive method sees its own caller, however much is inlined. */
public class Callers {
    static class Inner {
        static Class<?> direct() {
            return MethodHandles.lookup().lookupClass();
        }
    }

    static final MethodHandle DIRECT;

    static {
        try {
            DIRECT = MethodHandles.lookup().unreflect(Inner.class.getDeclaredMethod("direct"));
        } catch (ReflectiveOperationException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    public static void main(String[] args) throws Throwable {
        Method lookup = MethodHandles.class.getMethod("lookup");
        TreeSet<String> seen = new TreeSet<>();
        for (int i = 0; i < 30_000; i++) {
            seen.add("own ".concat(MethodHandles.lookup().lookupClass().getName()));
            seen.add("inner ".concat(Inner.direct().getName()));
            seen.add("handle ".concat(((Class<?>) DIRECT.invokeExact()).getName()));
            seen.add("reflected ".concat(((MethodHandles.Lookup) lookup.invoke(null)).lookupClass().getName()));
        }
        show("callers", seen);
    }
}
