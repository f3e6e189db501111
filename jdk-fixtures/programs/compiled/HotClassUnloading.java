package compiled;

import static support.Show.show;

import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.util.function.IntUnaryOperator;

/** A class that has been inlined into compiled code is still unloaded, and that code stays right. */
public class HotClassUnloading {
    public static class Doubler implements IntUnaryOperator {
        static final int[] FACTOR = {2};

        public Doubler() {}

        @Override
        public int applyAsInt(int value) {
            return value * FACTOR[0];
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static long apply(IntUnaryOperator operator) {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            sum += operator.applyAsInt(i);
        }
        return sum;
    }

    static WeakReference<Class<?>> useOnce(byte[] bytes) throws ReflectiveOperationException {
        Class<?> copy = new Loader().define(bytes);
        IntUnaryOperator operator = (IntUnaryOperator) copy.getConstructor().newInstance();
        long sum = 0;
        for (int i = 0; i < 100; i++) {
            sum += apply(operator);
        }
        show("sum", sum);
        return new WeakReference<>(copy);
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException, InterruptedException {
        byte[] bytes;
        try (InputStream in = Doubler.class.getResourceAsStream("HotClassUnloading$Doubler.class")) {
            bytes = in.readAllBytes();
        }
        for (int round = 0; round < 4; round++) {
            WeakReference<Class<?>> copy = useOnce(bytes);
            // A compilation that is under way keeps its classes for a moment.
            for (int tries = 0; tries < 500 && copy.get() != null; tries++) {
                System.gc();
                Thread.sleep(10);
            }
            show("unloaded", copy.get() == null);
        }
        show("another class", apply(value -> -value));
    }
}
