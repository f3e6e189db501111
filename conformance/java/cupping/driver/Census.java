package cupping.driver;

import java.util.HashMap;
import java.util.Map;

/** Runs a class that reports each of its instructions, then prints each mnemonic and its count on standard error. */
public final class Census {
    private static final Map<String, Integer> counts = new HashMap<>();

    private Census() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        counts.clear();
        Class<?> program = Class.forName(arguments[0], true, Thread.currentThread().getContextClassLoader());
        program.getMethod("main", String[].class).invoke(null, (Object) new String[0]);
        for (Map.Entry<String, Integer> entry : counts.entrySet()) {
            System.err.println(entry.getKey() + " " + entry.getValue());
        }
    }

    public static void count(String mnemonic) {
        counts.put(mnemonic, counts.getOrDefault(mnemonic, 0) + 1);
    }
}
