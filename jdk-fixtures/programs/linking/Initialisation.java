// stress: -XX:GCStressInterval=100
package linking;

import static support.Show.attempt;
import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.util.function.Supplier;

public class Initialisation {
    static int note(String what) {
        show("initialising", what);
        return what.length();
    }

    interface Plain { int MARK = note("Plain"); }
    interface WithDefault { int MARK = note("WithDefault"); default void method() {} }
    interface Derived extends WithDefault { int OWN = note("Derived"); }
    static class Parent { static int inherited = note("Parent"); static final String CONSTANT = "constant"; }
    static class Child extends Parent implements Plain, Derived { static { note("Child"); } }
    static class Ping { static int value = Pong.value + 1; }
    static class Pong { static int value = Ping.value + 10; }
    static class Failing { static int value = 1 / (note("Failing") - 7); }
    static class AfterFailing extends Failing {}
    static class Erring { static int value = fail(); static int fail() { throw new AssertionError("as it is"); } }
    static class Lazy { static { note("Lazy"); } }

    public static void main(String[] args) throws Exception {
        show("no trigger", Child.CONSTANT, new Child[1].length, Child.class.getSimpleName(), (Object) "" instanceof Child);
        show("inherited field", Child.inherited);
        new Child();
        show("interface field", Child.OWN);
        show("cycle", Ping.value, Pong.value);
        for (int round = 0; round < 2; round++) {
            summarise(() -> Failing.value);
            summarise(() -> new AfterFailing());
            summarise(() -> Erring.value);
        }
        ClassLoader loader = Initialisation.class.getClassLoader();
        show("loaded", Class.forName("linking.Initialisation$Lazy", false, loader).getDeclaredMethods().length);
        show("array", Class.forName("[Llinking.Initialisation$Lazy;"));
        MethodHandles.lookup().ensureInitialized(Lazy.class);
    }

    static void summarise(Supplier<Object> use) {
        attempt("use", use::get);
    }
}
