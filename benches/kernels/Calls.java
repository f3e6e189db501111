/** Recursion through small static methods. */
public class Calls {
    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static long gcd(long a, long b) {
        return b == 0 ? a : gcd(b, a % b);
    }

    static int hanoi(int discs, int from, int to, int spare) {
        return discs == 0 ? 0 : hanoi(discs - 1, from, spare, to) + 1 + hanoi(discs - 1, spare, to, from);
    }

    public static void main(String[] args) {
        long checksum = fibonacci(32) + hanoi(21, 0, 1, 2);
        for (int i = 1; i < 500_000; i++) {
            checksum += gcd(i * 7919L, 1_000_003 - i);
        }
        System.out.println(checksum);
    }
}
