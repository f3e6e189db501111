package samples;

import java.util.List;

/** Valid Java 17 classes for the loader generator to damage. No method has a loop, so all can be run. */
public class Modern {
    private static int secret = 7;

    public static Object run() {
        return new Mate().reveal() + Mate.own;
    }

    public static class Mate {
        private static int own = 1;

        private int reveal() {
            return secret;
        }

        public static Object run() {
            return new Mate().reveal();
        }
    }

    public sealed interface Expression permits Literal, Negation {
        int value();

        private int twice() {
            return 2 * value();
        }

        static Object run() {
            Expression expression = new Negation();
            return expression.twice();
        }
    }

    public record Literal(int value, @Deprecated List<String> notes) implements Expression {
        public static Object run() {
            Expression expression = new Literal(1, null);
            return expression instanceof Literal literal ? literal.value() : 0;
        }
    }

    public static final class Negation implements Expression {
        @Override
        public int value() {
            return -secret;
        }

        public static Object run() {
            return "value " + new Negation().value();
        }
    }
}
