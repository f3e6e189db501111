package cupping.driver;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/**
 * Takes a class through the stages of its life, and prints where it was refused and with what.
 *
 * <p>Usage: {@code Probe CLASS [USER]}. With a second class, the first is also initialised, and then
 * used by the second's method {@code run}. The error's message goes to standard error, since its
 * wording is each JVM's own.
 */
public final class Probe {
    private Probe() {}

    public static void main(String[] arguments) {
        String stage = "define";
        try {
            ClassLoader loader = Thread.currentThread().getContextClassLoader();
            Class<?> probed = Class.forName(arguments[0], false, loader);
            stage = "link";
            // Java has no call that only links, but reflecting on members does it first.
            probed.getFields();
            if (arguments.length > 1) {
                stage = "initialise";
                Class.forName(arguments[0], true, loader);
                stage = "use";
                runMethodOf(Class.forName(arguments[1], true, loader)).invoke(null);
            }
            print(stage, "accepted");
        } catch (Throwable thrown) {
            Throwable error = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
            print(stage, error.getClass().getName());
            System.err.println(error.getMessage());
        }
    }

    /** Damage can leave several that differ in their result, and reflection's order is each JVM's own. */
    private static Method runMethodOf(Class<?> type) throws NoSuchMethodException {
        Method chosen = type.getDeclaredMethod("run");
        for (Method method : type.getDeclaredMethods()) {
            if (method.getName().equals("run") && method.getParameterCount() == 0
                    && method.getReturnType().getName().compareTo(chosen.getReturnType().getName()) < 0) {
                chosen = method;
            }
        }
        return chosen;
    }

    private static void print(String stage, String verdict) {
        System.out.println(stage + ": " + verdict);
    }
}
