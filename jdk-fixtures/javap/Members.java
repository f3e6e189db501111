import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** Declarations of every sort, and the attributes that javac gives them. */
public abstract class Members<K extends Comparable<K> & Cloneable, V> implements Map.Entry<K, V> {
    public static final char QUOTE = '\'';
    protected static final boolean YES = true;
    static final long BIG = 1L << 40;
    static final float TINY = Float.MIN_VALUE;
    static final double LONGER_THAN_NEEDED = 2.0E23;
    private static final String TEXT = "tab\t nul\0 \"茶\" \ud83c\udf75 lone\ud800";
    private transient volatile List<? super int[]> cells;

    sealed interface Shape permits Circle, Kind {
        default double area() {
            return 0;
        }
    }

    record Circle(double radius, List<String> tags) implements Shape {}

    enum Kind implements Shape {
        DOT
    }

    /** @deprecated Shows the attribute. */
    @Deprecated
    protected abstract <E extends Exception> V fail(final K key, String... rest) throws E, IOException;

    synchronized native void 泡();

    Object describe(int count) {
        IntFunction<String> label = number -> "cup " + number;
        try {
            for (int index = 0; index < count; index++) {
                switch (index) {
                    case 1, 2, 3 -> cells = null;
                    default -> count--;
                }
            }
        } catch (IllegalStateException e) {
            return label.apply(count);
        }
        return new Object() {};
    }
}
