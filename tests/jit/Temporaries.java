import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/** Prints the bytes that the last of many rounds of a loop over short-lived objects allocated. */
public class Temporaries {
    record Point(int x, int y) {
        Point plus(Point other) {
            return new Point(x + other.x, y + other.y);
        }
    }

    static long round(List<Integer> numbers) {
        long sum = 0;
        for (int i = 0; i < 10_000; i++) {
            Point point = new Point(i, 1).plus(new Point(2, i));
            int[] pair = {point.x(), point.y()};
            for (int number : numbers) {
                sum += pair[0] * number + pair[1];
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        List<Integer> numbers = new ArrayList<>(List.of(1, 2, 3));
        long allocated = -1;
        for (int i = 0; i < 30; i++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            if (round(numbers) != 450_105_000) {
                throw new AssertionError("a wrong sum in round " + i);
            }
            allocated = threads.getCurrentThreadAllocatedBytes() - before;
        }
        System.out.print(allocated);
    }
}
