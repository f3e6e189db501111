// stress: -XX:GCStressInterval=200
package linking;

import static support.Show.attempt;
import static support.Show.show;

import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import support.Threads;

public class Loaders {
    public static class Payload implements Supplier<Object> {
        static int instances;

        @Override
        public Object get() {
            return ++instances;
        }
    }

    static final String NAME = "linking.Loaders$Payload";

    static class Definer extends ClassLoader {
        static { registerAsParallelCapable(); }

        final List<String> asked = new CopyOnWriteArrayList<>();

        Definer() {
            super("definer", null);
        }

        Class<?> define(String name, byte[] bytes) {
            return defineClass(name, bytes, 0, bytes.length);
        }

        boolean knows(String name) {
            return findLoadedClass(name) != null;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            asked.add(name);
            return switch (name) {
                case "Wrong" -> String.class;
                case "Nothing" -> null;
                case "Angry" -> throw new IllegalStateException(name);
                default -> super.loadClass(name, resolve);
            };
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes;
        try (InputStream in = Loaders.class.getResourceAsStream("Loaders$Payload.class")) {
            bytes = in.readAllBytes();
        }
        Definer loader = new Definer();
        Class<?> copy = loader.define(null, bytes);
        show("asked for", loader.asked, loader.knows(NAME), loader.knows("java.lang.Object"), loader.knows("java.util.List"));
        Supplier<?> instance = (Supplier<?>) copy.getConstructor().newInstance();
        show("own statics", instance.get(), instance.get(), new Payload().get(), copy == Payload.class);
        attempt("cast", () -> (Payload) instance);
        attempt("twice", () -> loader.define(NAME, bytes));
        attempt("wrong name", () -> new Definer().define("Other", bytes));
        attempt("reserved package", () -> new Definer().define("java.lang.Mine", bytes));
        attempt("truncated", () -> new Definer().define(NAME, Arrays.copyOf(bytes, 40)));
        byte[] future = bytes.clone();
        future[7] = 99;
        attempt("too new", () -> new Definer().define(NAME, future));
        for (String name : List.of("Wrong", "Nothing", "Angry", "Absent", "java/lang/String", "[[Ljava.lang.String;", "[V", "int", "")) {
            attempt("forName " + name, () -> Class.forName(name, false, loader));
        }
        Definer contended = new Definer();
        AtomicInteger winners = new AtomicInteger();
        AtomicInteger losers = new AtomicInteger();
        Threads.race(4, index -> {
            try {
                contended.define(NAME, bytes);
                winners.incrementAndGet();
            } catch (LinkageError e) {
                losers.incrementAndGet();
            }
        });
        show("racing definitions", winners, losers);
    }
}
