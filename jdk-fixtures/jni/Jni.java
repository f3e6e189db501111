import java.nio.file.*;
import java.util.*;

/** The Java side of {@code library.rs}: calls JNI functions by name, and notes which have been called. */
final class Jni {
    /** The arguments after one of these go in an array of jvalue, or in a va_list. */
    enum Rest { A, V }

    static final class Inner {
        native double sum_\u4e2d(byte a, char b, short c, int d, long e, int[] array, boolean z,
                float f, double g, float h, double i, float j, double k, float l, double m, float n, double o);
    }

    static boolean isLoaded;
    static final List<String> TABLE = new ArrayList<>();
    static final Set<String> CALLED = new HashSet<>();

    static void load() throws Exception {
        System.loadLibrary("user");
        TABLE.addAll(Files.readAllLines(Path.of("table.txt")));
    }

    static native int[] inSequence(int[] numbers, String text, Throwable exception);

    static native int onNativeThreads(Runnable task, int count, boolean asDaemon);

    static native long addressOfTwice();

    static native int registered(int number);

    static native byte crash();

    static void collect() {
        System.gc();
    }

    /** Slot 0 of {@code kinds} is for the result, and the others for the arguments. Integer and float results go to {@code result}. */
    private static native Object call(int position, byte[] kinds, long[] words, Object[] objects, long[] result);

    /** Calls a function whose result has the type with this descriptor character. Boxes are passed as primitives. */
    static Object call(char type, String function, Object... arguments) {
        CALLED.add(function);
        int count = arguments.length + 1;
        byte[] kinds = new byte[count];
        long[] words = new long[count];
        Object[] objects = new Object[count];
        kinds[0] = (byte) type;
        boolean widensFloats = function.matches("(Call.*Method|NewObject)V?");
        for (int slot = 1; slot < count; slot++) {
            Object argument = arguments[slot - 1];
            if (argument instanceof Rest rest) {
                kinds[slot] = (byte) rest.name().charAt(0);
            } else if (argument instanceof Float number && !widensFloats) {
                kinds[slot] = 'F';
                words[slot] = Float.floatToRawIntBits(number);
            } else if (argument instanceof Float || argument instanceof Double) {
                kinds[slot] = 'F';
                words[slot] = Double.doubleToRawLongBits(((Number) argument).doubleValue());
            } else if (argument instanceof Number number) {
                words[slot] = number.longValue();
            } else if (argument instanceof Character || argument instanceof Boolean) {
                words[slot] = argument instanceof Character letter ? letter : argument.equals(true) ? 1 : 0;
            } else {
                kinds[slot] = 'L';
                objects[slot] = argument;
            }
        }
        long[] result = new long[2];
        Object object = call(Objects.checkIndex(TABLE.indexOf(function), TABLE.size()), kinds, words, objects, result);
        return switch (type) {
            case 'Z' -> (byte) result[0] != 0;
            case 'B' -> (byte) result[0];
            case 'C' -> (char) result[0];
            case 'S' -> (short) result[0];
            case 'I' -> (int) result[0];
            case 'J' -> result[0];
            case 'F' -> Float.intBitsToFloat((int) result[1]);
            case 'D' -> Double.longBitsToDouble(result[1]);
            default -> object;
        };
    }
}
