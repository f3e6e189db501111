package cupping.driver;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Spreads the classes generator's classes over two loaders, and runs their probes.
 *
 * <p>Usage: {@code Scene FIRST SECOND PROBE...}. The first two list the classes that each loader
 * defines, between commas. A probe is {@code CLASS:METHOD:RECEIVER}, or {@code unload}. Each runs twice,
 * since a failed resolution must fail again. Results and error classes go to standard output, and messages to
 * standard error.
 */
public final class Scene {
    private static final String TOKEN = "generated.Token";

    private Scene() {}

    public static void main(String[] arguments) {
        Loader first = new Loader(arguments[0]);
        first.other = new Loader(arguments[1]);
        first.other.other = first;
        for (int i = 2; i < arguments.length; i++) {
            if (arguments[i].equals("unload")) {
                unload();
                continue;
            }
            String[] names = arguments[i].split(":");
            Object receiver = null;
            try {
                Constructor<?> constructor = first.loadClass(names[2]).getDeclaredConstructor(int.class);
                constructor.setAccessible(true);
                receiver = constructor.newInstance(0);
            } catch (Throwable thrown) {
                failed("receiver", thrown);
            }
            for (int round = 0; round < 2; round++) {
                try {
                    Method probe = first.loadClass(names[0]).getDeclaredMethod(names[1], Object.class);
                    probe.setAccessible(true);
                    Object result = probe.invoke(null, receiver);
                    note("result", result == null || result instanceof String ? result : result.getClass().getName());
                } catch (Throwable thrown) {
                    failed("caught", thrown);
                }
            }
        }
        // A loader constraint that was imposed before both had loaded the class must hold now.
        for (Loader loader : new Loader[] {first, first.other}) {
            try {
                Class.forName(TOKEN, false, loader);
            } catch (Throwable thrown) {
                failed("token", thrown);
            }
        }
    }

    /** Makes the JVM sweep its tables, which must keep what they know of the living loaders. */
    private static void unload() {
        Loader doomed = new Loader(TOKEN);
        doomed.other = doomed;
        doomed.define(TOKEN);
        doomed = null;
        System.gc();
    }

    public static void note(String event, Object detail) {
        System.out.println(event + " " + detail);
    }

    private static void failed(String event, Throwable thrown) {
        Throwable error = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
        boolean wraps = error instanceof ExceptionInInitializerError || error instanceof BootstrapMethodError;
        String cause = wraps && error.getCause() != null ? " from " + error.getCause().getClass().getName() : "";
        note(event, error.getClass().getName() + cause);
        // After its first line, a verifier's message is a dump of its own state. Identity hashes tell loaders apart.
        System.err.println(error.toString().split("\n", 2)[0].replaceAll(" ?@[0-9a-f]+", ""));
    }

    public static void fail() {
        throw new IllegalStateException("on purpose");
    }

    /** Calls a handle with the receiver first, if it takes one, and null for the rest. */
    public static Object call(MethodHandle handle, Object receiver) throws Throwable {
        List<Object> arguments = new ArrayList<>();
        for (Class<?> parameter : handle.type().parameterList()) {
            arguments.add(parameter.isInstance(receiver) ? receiver : null);
        }
        note("handle", handle.type());
        return handle.invokeWithArguments(arguments);
    }

    /** The bootstrap method of call sites. Their names say how it should go wrong. */
    public static CallSite link(MethodHandles.Lookup caller, String name, MethodType type, MethodHandle target)
            throws ReflectiveOperationException {
        constant(caller, name, MethodHandle.class, target);
        MethodType callType = type.insertParameterTypes(0, MethodHandle.class);
        MethodHandle call = MethodHandles.lookup().findStatic(Scene.class, "call", callType);
        return name.equals("nothing") ? null : new ConstantCallSite(name.equals("mistyped") ? call : call.bindTo(target));
    }

    /** The bootstrap method of dynamic constants. */
    public static Object constant(MethodHandles.Lookup caller, String name, Class<?> type, MethodHandle target) {
        note("bootstrap", caller.lookupClass().getName());
        if (name.equals("throwing")) {
            fail();
        } else if (name.equals("erring")) {
            throw new LinkageError("on purpose");
        }
        return name.equals("nothing") ? null : name.equals("mistyped") ? name : target;
    }

    /** Defines its own classes, and asks the other loader for that one's. */
    private static final class Loader extends ClassLoader {
        private final ClassLoader source = Thread.currentThread().getContextClassLoader();
        private final List<String> own;
        Loader other;

        Loader(String names) {
            super(Scene.class.getClassLoader());
            own = Arrays.asList(names.split(","));
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (own.contains(name)) {
                Class<?> loaded = findLoadedClass(name);
                return loaded != null ? loaded : define(name);
            } else if (other.own.contains(name)) {
                return other.loadClass(name);
            } else if (name.startsWith("generated.")) {
                throw new ClassNotFoundException(name);
            }
            return Class.forName(name, false, getParent());
        }

        private Class<?> define(String name) {
            try (InputStream file = source.getResourceAsStream(name.replace('.', '/') + ".class")) {
                ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                byte[] buffer = new byte[4096];
                for (int count = file.read(buffer); count >= 0; count = file.read(buffer)) {
                    bytes.write(buffer, 0, count);
                }
                return defineClass(name, bytes.toByteArray(), 0, bytes.size(), Scene.class.getProtectionDomain());
            } catch (IOException unreadable) {
                throw new UncheckedIOException(unreadable);
            }
        }
    }
}
