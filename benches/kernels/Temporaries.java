import java.util.List;
import java.util.Optional;

/** Makes small objects that are used once and dropped: vectors, iterators, optionals and boxes. */
public class Temporaries {
    record Vector(double x, double y) {
        Vector plus(Vector other) {
            return new Vector(x + other.x, y + other.y);
        }

        Vector times(double factor) {
            return new Vector(x * factor, y * factor);
        }

        double dot(Vector other) {
            return x * other.x + y * other.y;
        }
    }

    static int longest(List<String> words) {
        int longest = 0;
        for (String word : words) {
            longest = Math.max(longest, word.length());
        }
        return longest;
    }

    public static void main(String[] args) {
        List<String> words = new java.util.ArrayList<>(List.of("tasting", "coffees", "side", "by", "side"));
        double sum = 0;
        for (int i = 0; i < 400_000; i++) {
            Vector position = new Vector(i, -i).times(0.5).plus(new Vector(1, 2));
            sum += position.dot(new Vector(0.25, 0.125)) + longest(words);
            sum += Optional.of(i).map(value -> value + 1000).orElse(0);
        }
        System.out.println(sum);
    }
}
