/** Short-lived trees and points, beside a tree that stays. */
public class Allocation {
    record Tree(Tree left, Tree right) {
        static Tree of(int depth) {
            return depth == 0 ? new Tree(null, null) : new Tree(of(depth - 1), of(depth - 1));
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    record Point(long x, long y) {
        Point plus(Point other) {
            return new Point(x + other.x, y + other.y);
        }
    }

    public static void main(String[] args) {
        Tree kept = Tree.of(17);
        long checksum = 0;
        for (int i = 0; i < 400; i++) {
            checksum += Tree.of(6 + i % 8).size();
        }
        Point position = new Point(0, 0);
        for (int i = 0; i < 1_500_000; i++) {
            position = position.plus(new Point(i, new byte[i % 64].length));
        }
        System.out.println(checksum + kept.size() + position.x() + position.y());
    }
}
