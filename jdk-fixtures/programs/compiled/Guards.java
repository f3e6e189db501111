// flags: -XX:-OmitStackTraceInFastThrow
package compiled;

import static support.Show.attempt;

import support.Show.Computation;

/** No load or division in a hot loop runs before the check that protects it, wherever that check is made. */
public class Guards {
    static class Link {
        Link next;
        long weight = 3;
    }

    static class Shape {
        int[] sides = {1, 2, 3};
    }

    static final class Square extends Shape {}

    static final class Circle extends Shape {}

    /** It has a number where a shape has its array. */
    static final class Stranger {
        int wild = 0x7fff_fff0;
    }

    static final class Holder<T> {
        T held;
    }

    static int nullInBothArms(long[] values, int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) {
            sum += (int) (i % 3 == 0 ? values[1] : -values[0]);
            sum ^= values.length;
        }
        return sum;
    }

    static int zeroInBothArms(int divisor, int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) {
            sum += i % 2 == 0 ? i / divisor : i % divisor;
            sum += 1000 / divisor;
        }
        return sum;
    }

    static int castInBothArms(Object object, int rounds) {
        int sum = object.hashCode() & 0;
        for (int i = 0; i < rounds; i++) {
            Shape shape = i >= rounds ? (Shape) (Circle) object : i % 2 == 0 ? (Square) object : (Shape) object;
            sum += shape.sides.length;
        }
        return sum;
    }

    static int elementsAfterCast(Object[] objects, int rounds) {
        int sum = objects[0] == null ? 1 : 0;
        for (int i = 0; i < rounds; i++) {
            if (i < 0 || objects instanceof Shape[]) {
                sum += ((Shape[]) objects)[0].sides.length;
            }
        }
        return sum;
    }

    static int throughRemovedObject(Object object, int rounds) {
        int sum = object.hashCode() & 0;
        for (int i = 0; i < rounds; i++) {
            Holder<Object> holder = new Holder<>();
            holder.held = object;
            sum += ((Shape) holder.held).sides[2];
        }
        return sum;
    }

    static long constantNull(int rounds) {
        Link link = new Link();
        long sum = 0;
        for (int i = 0; i < rounds; i++) {
            sum += link.next.weight;
        }
        return sum;
    }

    static int constantZero(int dividend, int rounds) {
        int[] divisor = new int[1];
        int sum = 0;
        for (int i = 0; i < rounds; i++) {
            sum += dividend / divisor[0];
        }
        return sum;
    }

    /** Each failure makes the compiler more careful, and each of its attempts must be right. */
    static void exercise(String label, Computation good, Computation bad) throws Throwable {
        for (int failures = 0; failures < 4; failures++) {
            for (int i = 0; i < 8_000; i++) {
                good.run();
            }
            attempt(label, bad);
        }
        attempt(label, good);
    }

    public static void main(String[] args) throws Throwable {
        long[] values = {4, 5};
        Shape square = new Square();
        Shape[] shapes = {square};
        exercise("null", () -> nullInBothArms(values, 6), () -> nullInBothArms(null, 6));
        exercise("zero", () -> zeroInBothArms(7, 6), () -> zeroInBothArms(0, 6));
        exercise("cast", () -> castInBothArms(square, 6), () -> castInBothArms(new Stranger(), 6));
        exercise("elements", () -> elementsAfterCast(shapes, 6), () -> elementsAfterCast(new Stranger[] {new Stranger()}, 6));
        exercise("removed", () -> throughRemovedObject(square, 6), () -> throughRemovedObject(new Stranger(), 6));
        exercise("constant null", () -> constantNull(0), () -> constantNull(6));
        exercise("constant zero", () -> constantZero(1, 0), () -> constantZero(1, 6));
    }
}
