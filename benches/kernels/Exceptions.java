/** Throws through a few frames, with stack traces, from Java code and from the VM. */
public class Exceptions {
    static int cleanups;

    static int validate(int value, int depth) {
        try {
            if (depth > 0) {
                return validate(value, depth - 1) + 1;
            }
            if (value % 3 == 0) {
                throw new IllegalArgumentException("rejected");
            }
            return 100 / (value % 3 - 1);
        } finally {
            cleanups++;
        }
    }

    public static void main(String[] args) {
        long checksum = 0;
        for (int i = 0; i < 500_000; i++) {
            try {
                checksum += validate(i, i % 5);
            } catch (IllegalArgumentException | ArithmeticException e) {
                checksum += e instanceof ArithmeticException ? 9 : e.getMessage().length();
            }
        }
        System.out.println(checksum + cleanups);
    }
}
