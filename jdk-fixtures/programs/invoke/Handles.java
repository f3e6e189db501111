// stress: -XX:GCStressInterval=1000
package invoke;

import static java.lang.invoke.MethodType.methodType;
import static support.Show.attempt;
import static support.Show.show;

import java.lang.invoke.CallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VolatileCallSite;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

public class Handles {
    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();

    interface Named { default String name() { return "interface"; } }
    static class Parent implements Named { @Override public String toString() { return "parent"; } }

    static class Child extends Parent {
        static final MethodHandles.Lookup OWN = MethodHandles.lookup();
        static long shared;
        private double own;

        @Override public String toString() { return "child"; }
        private String secret() { return "secret"; }
    }

    static class Lazy {
        static { show("initialised", "Lazy"); }
        static int one() { return 1; }
    }

    static String mixed(byte a, long b, float c, double d, char e, Object f) {
        return a + " " + b + " " + c + " " + d + " " + e + " " + f;
    }

    static MethodHandle math(String name) throws ReflectiveOperationException {
        return LOOKUP.findStatic(Math.class, name, methodType(int.class, int.class, int.class));
    }

    static void direct() throws Throwable {
        MethodType text = methodType(String.class);
        Child child = (Child) LOOKUP.findConstructor(Child.class, methodType(void.class)).invokeExact();
        show("virtual", LOOKUP.findVirtual(Object.class, "toString", text).invoke(child));
        show("special", Child.OWN.findSpecial(Parent.class, "toString", text, Child.class).invoke(child));
        show("interface", LOOKUP.findVirtual(Named.class, "name", text).invoke(child), LOOKUP.findVirtual(Child.class, "name", text).invoke(child));
        show("private", LOOKUP.findVirtual(Child.class, "secret", text).invoke(child));
        LOOKUP.findSetter(Child.class, "own", double.class).invoke(child, 2);
        LOOKUP.findStaticSetter(Child.class, "shared", long.class).invoke(3);
        show("fields", LOOKUP.findGetter(Child.class, "own", double.class).invoke(child), Child.shared);
        MethodHandle lazy = LOOKUP.findStatic(Lazy.class, "one", methodType(int.class));
        show("found", LOOKUP.revealDirect(lazy), MethodHandles.reflectAs(Method.class, lazy));
        show("called", (int) lazy.invokeExact());
        MethodHandle mixed = LOOKUP.unreflect(Handles.class.getDeclaredMethod("mixed", byte.class, long.class, float.class, double.class, char.class, Object.class));
        show("mixed", (String) mixed.invokeExact((byte) 1, 2L, 3f, 4d, 'e', (Object) "f"), mixed.invokeWithArguments((byte) 1, 2, 3, 4, 'e', null));
        show("varargs", LOOKUP.findStatic(Arrays.class, "asList", methodType(List.class, Object[].class)).invoke(1, "two", 3.0));
        show("array clone", MethodHandles.publicLookup().findVirtual(int[].class, "clone", methodType(Object.class)).invoke(new int[] {1}));
        show("caller sensitive", LOOKUP.findStatic(Class.class, "forName", methodType(Class.class, String.class)).invoke("invoke.Handles"));
        attempt("inexact", () -> (long) lazy.invokeExact());
        attempt("null receiver", () -> LOOKUP.findVirtual(Object.class, "toString", text).invoke((Object) null));
        attempt("no method", () -> LOOKUP.findVirtual(Child.class, "absent", text));
        attempt("no field", () -> LOOKUP.findGetter(Child.class, "own", int.class));
        attempt("not static", () -> LOOKUP.findStatic(Child.class, "secret", text));
        attempt("no access", () -> MethodHandles.publicLookup().findVirtual(Child.class, "secret", text));
    }

    static void combined() throws Throwable {
        MethodHandle add = math("addExact");
        MethodHandle twice = MethodHandles.insertArguments(math("multiplyExact"), 0, 2);
        show("filter", MethodHandles.filterArguments(add, 0, twice, twice).invoke(1, 2), MethodHandles.foldArguments(add, twice).invoke(5));
        show("permute", MethodHandles.permuteArguments(math("subtractExact"), add.type(), 1, 0).invoke(1, 10));
        show("spread", add.asSpreader(int[].class, 2).invoke(new int[] {3, 4}), MethodHandles.exactInvoker(add.type()).invoke(add, 5, 6));
        MethodHandle fallback = MethodHandles.dropArguments(MethodHandles.constant(int.class, -1), 0, ArithmeticException.class);
        show("catch", MethodHandles.catchException(add, ArithmeticException.class, fallback).invoke(Integer.MAX_VALUE, 1));
        show("loop", MethodHandles.countedLoop(MethodHandles.constant(int.class, 10), null, add).invoke());
        MethodHandle isNull = LOOKUP.findStatic(Objects.class, "isNull", methodType(boolean.class, Object.class));
        MethodHandle none = MethodHandles.dropArguments(MethodHandles.constant(Object.class, "none"), 0, Object.class);
        MethodHandle orNone = MethodHandles.guardWithTest(isNull, none, MethodHandles.identity(Object.class));
        show("guard", orNone.invoke((Object) null), orNone.invoke("some"));
        int total = 0;
        // Past 127 calls, the library specialises a handle's code.
        for (int i = 0; i < 300; i++) {
            total = (int) add.invokeExact(total, (int) twice.invokeExact(i));
        }
        show("customised", total);
        for (CallSite site : List.of(new MutableCallSite(add), new VolatileCallSite(add))) {
            MethodHandle invoker = site.dynamicInvoker();
            Object before = invoker.invoke(3, 4);
            site.setTarget(math("max"));
            show("call site", before, invoker.invoke(3, 4));
        }
    }

    public static void main(String[] args) throws Throwable {
        direct();
        combined();
        // With the handle and the member that the library adds, the VM is passed more than a class file could.
        MethodHandle widest = MethodHandles.identity(Object[].class).asCollector(Object[].class, 253);
        MethodHandle invoker = MethodHandles.lookup().findVirtual(MethodHandle.class, "invoke", widest.type());
        show("widest", ((Object[]) invoker.bindTo(widest).invokeWithArguments(new Object[253])).length);
        // Newer libraries define this one in a package other than their lookup's.
        java.util.function.IntBinaryOperator max = MethodHandleProxies.asInterfaceInstance(java.util.function.IntBinaryOperator.class, math("max"));
        show("proxy", max.applyAsInt(3, 4));
    }
}
