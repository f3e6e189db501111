package reflection;

import static support.Show.attempt;
import static support.Show.check;

import java.lang.reflect.Array;
import java.util.List;

public class ReflectedArrays {
    public static void main(String[] args) {
        Object[] values = {true, (byte) -1, 'c', (short) 2, 3, 4L, 5.5f, 6.5, "text", null};
        for (Class<?> type : List.of(boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class, String.class)) {
            Object array = Array.newInstance(type, 1);
            for (Object value : values) {
                attempt(type + " from " + value, () -> {
                    Array.set(array, 0, value);
                    return Array.get(array, 0);
                });
                check("and outside", () -> Array.set(array, 1, value));
            }
            attempt("getInt", () -> Array.getInt(array, 0));
            attempt("getDouble", () -> Array.getDouble(array, 0));
            check("setShort", () -> Array.setShort(array, 0, (short) 9));
            attempt("outside", () -> Array.get(array, 1));
        }
        attempt("dimensions", () -> Array.newInstance(int[].class, 2, 1));
        attempt("void", () -> Array.newInstance(void.class, 1));
        attempt("negative", () -> Array.newInstance(int.class, 1, -3));
        attempt("no dimensions", () -> Array.newInstance(int.class));
        attempt("too many dimensions", () -> Array.newInstance(int[].class, new int[255]));
        attempt("no array", () -> Array.getLength("text"));
        attempt("null", () -> Array.getLength(null));
    }
}
