// stress: -XX:GCStressInterval=200
package exceptions;

import static support.Show.show;

import java.io.Closeable;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import support.Show;

public class StackTraces {
    static class Custom extends RuntimeException {
        private static final long serialVersionUID = 1;

        Custom(Throwable cause, boolean writable) {
            super("custom", cause, true, writable);
        }
    }

    interface Defaulted {
        default void fail() {
            new Failing();
        }
    }

    static class Failing {
        static { Integer.parseInt("x"); }
    }

    static void print(Show.Action action) {
        try {
            action.run();
        } catch (Throwable thrown) {
            thrown.printStackTrace(System.out);
        }
    }

    public static void thrower() {
        throw new Custom(new Custom(null, false), true);
    }

    static int depth(int more) {
        return more == 0 ? new Throwable().getStackTrace().length : depth(more - 1);
    }

    public static void main(String[] args) {
        print(StackTraces::thrower);
        print(() -> new Defaulted() {}.fail());
        print(() -> StackTraces.class.getMethod("thrower").invoke(null));
        print(() -> { MethodHandles.lookup().findStatic(StackTraces.class, "thrower", MethodType.methodType(void.class)).invokeExact(); });
        print(() -> List.of(1, 0).stream().map(n -> 1 / n).forEach(n -> {}));
        print(() -> System.arraycopy(args, 0, args, 0, 1));
        print(() -> {
            try (Closeable resource = () -> { throw new IOException("closing"); }) {
                throw new IllegalStateException(resource == null ? "" : "using");
            }
        });
        StackTraceElement own = Thread.currentThread().getStackTrace()[1];
        show("element", own.getClassLoaderName(), own.getModuleName(), own.getFileName(), own.getLineNumber(), own.isNativeMethod());
        show("depth is capped", depth(10), depth(2000));
    }
}
