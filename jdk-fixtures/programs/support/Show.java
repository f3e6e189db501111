package support;

import java.util.Arrays;

/** Prints results and exceptions, without the addresses and identity hashes that differ between runs. */
public final class Show {
    public interface Action {
        void run() throws Throwable;
    }

    public interface Computation {
        Object run() throws Throwable;
    }

    private Show() {}

    /** Needs no invokedynamic, so that the simplest programs test nothing else. */
    public static void show(String label, Object... values) {
        StringBuilder line = new StringBuilder(label).append(values.length == 0 ? "" : ":");
        for (Object value : values) {
            line.append(' ').append(text(value));
        }
        System.out.println(line);
    }

    /** Prints the result, or the exception and its causes. */
    public static void attempt(String label, Computation computation) {
        try {
            show(label, computation.run());
        } catch (Throwable thrown) {
            show(label, thrown);
        }
    }

    public static void check(String label, Action action) {
        attempt(label, () -> {
            action.run();
            return "done";
        });
    }

    private static String text(Object value) {
        if (value instanceof Throwable thrown) {
            // The wording of format and verification errors is each JVM's own.
            boolean ownWording = thrown instanceof VerifyError || thrown instanceof ClassFormatError;
            String text = ownWording ? thrown.getClass().getName() : withoutAddresses(thrown.toString());
            return thrown.getCause() == null ? text : text.concat(" <- ").concat(text(thrown.getCause()));
        }
        String bracketed = Arrays.deepToString(new Object[] {value});
        return bracketed.substring(1, bracketed.length() - 1);
    }

    private static String withoutAddresses(String text) {
        return text.contains("@") || text.contains("/0x") ? text.replaceAll("(@0x|@|/0x)[0-9a-f]+", "$1") : text;
    }
}
