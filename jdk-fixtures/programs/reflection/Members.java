// stress: -XX:GCStressInterval=200
package reflection;

import static support.Show.attempt;
import static support.Show.check;
import static support.Show.show;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.RandomAccess;
import java.util.concurrent.TimeUnit;

public class Members {
    static class Sample<T extends Comparable<T>> extends AbstractList<T> implements RandomAccess {
        static final int CONSTANT = 1;
        private final long fixed = Long.parseLong("2");
        protected volatile byte small;
        transient List<? super T>[] generic;

        Sample() {}

        private Sample(int size, String... names) throws IOException {
            throw new IOException(size + " " + names.length);
        }

        @Override
        public T get(int index) {
            return null;
        }

        @Override
        public synchronized int size() {
            return 0;
        }

        static <E extends Exception> double sum(byte a, char b, long c, float d, boolean e) throws E {
            return e ? a + b + c + d : 0;
        }

        class Inner {}
    }

    static List<String> sorted(Executable[] members) {
        return Arrays.stream(members).map(member -> member.toGenericString() + " " + member.getModifiers()).sorted().toList();
    }

    public static void main(String[] args) throws Exception {
        class Local {}
        for (Class<?> type : List.of(Sample.class, Sample.Inner.class, Local.class, new Object() {}.getClass(), Map.Entry.class,
                int.class, void.class, Sample[][].class, int[].class, TimeUnit.class, Deprecated.class)) {
            show(type.getName(), type.getSimpleName(), type.getCanonicalName(), type.getModifiers(), type.getGenericSuperclass(),
                type.getInterfaces(), type.getDeclaringClass(), type.getEnclosingClass(), type.getEnclosingMethod(), type.getComponentType(),
                type.descriptorString(), type.isAnonymousClass(), type.isInterface(), Object.class.isAssignableFrom(type));
        }
        show("members", Sample.class.getDeclaredClasses(), sorted(Sample.class.getDeclaredMethods()), sorted(Sample.class.getDeclaredConstructors()));
        show("of Object", sorted(Object.class.getDeclaredMethods()), int[].class.getDeclaredFields(), int[].class.getMethods().length);
        Sample<String> sample = new Sample<>();
        for (Field field : Sample.class.getDeclaredFields()) {
            field.setAccessible(true);
            show("field", field.toGenericString(), field.get(sample));
            check("  set", () -> field.set(sample, (byte) 5));
            attempt("  as double", () -> field.getDouble(sample));
        }
        Method sum = Sample.class.getDeclaredMethod("sum", byte.class, char.class, long.class, float.class, boolean.class);
        show("parameters", (Object) sum.getParameters());
        attempt("widening", () -> sum.invoke(null, (byte) 1, 'a', 3, 4L, true));
        attempt("narrowing", () -> sum.invoke(null, 1, 'a', 3, 4L, true));
        attempt("null for a primitive", () -> sum.invoke(null, null, 'a', 3, 4L, true));
        attempt("too few", () -> sum.invoke(null, 1));
        Method size = List.class.getMethod("size");
        attempt("wrong receiver", () -> size.invoke("text"));
        attempt("no receiver", () -> size.invoke(null));
        int total = 0;
        // Past 15 calls, the library generates an accessor class.
        for (int i = 0; i < 40; i++) {
            total += (Integer) size.invoke(i % 2 == 0 ? sample : List.of(1, 2)) + Sample.class.getDeclaredConstructor().newInstance().size();
        }
        show("inflated", total);
        attempt("throwing constructor", () -> Sample.class.getDeclaredConstructor(int.class, String[].class).newInstance(1, new String[2]));
        attempt("abstract", () -> InputStream.class.getConstructor().newInstance());
        attempt("private", () -> String.class.getDeclaredField("value").get(""));
        check("encapsulated", () -> String.class.getDeclaredField("value").setAccessible(true));
        attempt("filtered", () -> Class.class.getDeclaredField("classLoader"));
    }
}
