package samples;

import java.io.IOException;
import java.io.Serializable;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.Collections;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Valid Java 8 classes for the loader generator to damage. No method has a loop, so all can be run. */
public class Classic {
    public static Object run() {
        return new Classic().new Inner(1).sum(2);
    }

    private int hidden = 3;

    public class Inner {
        private final long start;

        Inner(long start) {
            this.start = start;
        }

        long sum(int more) {
            return start + more + hidden;
        }
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE, ElementType.FIELD, ElementType.METHOD, ElementType.PARAMETER, ElementType.TYPE_USE})
    public @interface Marked {
        String value() default "none";

        int[] sizes() default {1, 2};
    }

    public interface Shape extends Serializable {
        int SIDES = 4;
        Object ORIGIN = new int[2];

        double area() throws IOException;

        default int sides() {
            return SIDES;
        }

        static Object run() throws IOException {
            Shape shape = new Square(2);
            return shape.sides() + shape.area();
        }
    }

    public abstract static class Polygon implements Shape, Cloneable {
        private static final long serialVersionUID = 1;
        protected int corners;

        Polygon(int corners) {
            this.corners = corners;
        }

        protected abstract float side();

        final boolean closed() {
            return corners > 2;
        }

        public static Object run() throws CloneNotSupportedException {
            Polygon polygon = new Square(1);
            return polygon.closed() ? polygon.clone() : (Object) polygon.side();
        }
    }

    public static final class Square extends Polygon {
        private static final long serialVersionUID = 1;
        private final float side;

        Square(float side) {
            super(side > 0 ? SIDES : 0);
            this.side = side;
        }

        @Override
        protected float side() {
            return side;
        }

        @Override
        public double area() {
            return side * side + corners + super.sides();
        }

        public static Object run() {
            return new Square(Shape.ORIGIN == null ? 1 : 3).area();
        }
    }

    @Marked(value = "class", sizes = 3)
    public static class Annotated<T extends Comparable<T>> {
        static final String TEXT = "text";
        static final double RATIO = 0.5;
        static final float HALF = 0.5f;
        static final char LETTER = 'c';
        static volatile long counter = 1;
        @Marked transient List<@Marked T> items;

        @Deprecated
        @Marked
        synchronized T first(@Marked final List<T> given, int... ignored) {
            List<T> kept = given;
            items = kept;
            return kept.get(0);
        }

        native void absent(byte[] bytes);

        public static Object run() {
            counter++;
            return new Annotated<String>().first(Collections.singletonList(TEXT), 1).length();
        }
    }

    public static class Branches {
        static int choose(int key, long wide, Object value) {
            switch (key) {
                case 1:
                case 2:
                    key += 300;
                    break;
                case 3:
                    return (int) wide;
                default:
                    double local = wide / 2.0;
                    key = local > 1 ? 10 : 1000;
            }
            switch (key) {
                case 10:
                    return value instanceof String ? ((String) value).length() : 0;
                case 1000:
                    return new int[2][1].length;
                default:
                    return new StringBuilder(value == null ? "none" : "some").length();
            }
        }

        public static Object run() {
            Number[] numbers = {1, 2L};
            try {
                return choose(1, 2, null) + choose(9, 8, "s") / numbers[2].intValue();
            } catch (ArithmeticException | IndexOutOfBoundsException expected) {
                return expected;
            }
        }
    }

    public static class Lambdas {
        public static Object run() {
            class Local implements Runnable {
                @Override
                public void run() {}
            }
            new Local().run();
            int captured = 2;
            IntUnaryOperator add = value -> value + captured;
            return add.applyAsInt(1);
        }
    }

    public enum Level {
        LOW,
        HIGH;

        public static Object run() {
            return values()[HIGH.ordinal()];
        }
    }
}
