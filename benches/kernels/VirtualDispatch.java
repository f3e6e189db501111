import java.util.Random;

/** Evaluates an expression tree whose nodes are of several classes. */
public class VirtualDispatch {
    abstract static class Node {
        Node left;
        Node right;

        abstract int evaluate(int x);
    }

    static class Variable extends Node {
        @Override
        int evaluate(int x) {
            return x;
        }
    }

    static class Sum extends Node {
        @Override
        int evaluate(int x) {
            return left.evaluate(x) + right.evaluate(x);
        }
    }

    static class Product extends Node {
        @Override
        int evaluate(int x) {
            return left.evaluate(x) * right.evaluate(x + 1);
        }
    }

    static class NegatedSum extends Sum {
        @Override
        int evaluate(int x) {
            return -super.evaluate(x);
        }
    }

    static Node build(Random random, int depth) {
        if (depth == 0) {
            return new Variable();
        }
        Node node = switch (random.nextInt(3)) {
            case 0 -> new Sum();
            case 1 -> new Product();
            default -> new NegatedSum();
        };
        node.left = build(random, depth - 1);
        node.right = build(random, depth - 1);
        return node;
    }

    public static void main(String[] args) {
        Node root = build(new Random(1), 8);
        long checksum = 0;
        for (int x = 0; x < 35_000; x++) {
            checksum += root.evaluate(x);
        }
        System.out.println(checksum);
    }
}
