package cupping.driver;

import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** The bootstrap methods of generated code. They are apart from {@link Trace}, which a JVM without handles must load. */
public final class Bootstraps {
    private Bootstraps() {}

    public static CallSite link(MethodHandles.Lookup caller, String name, MethodType type, MethodHandle target) {
        return new ConstantCallSite(target);
    }

    public static Object constant(MethodHandles.Lookup caller, String name, Class<?> type, Object value) {
        return value;
    }
}
