// compare:
public class FrameState {
    static int callersLine() {
        return new Throwable().getStackTrace()[1].getLineNumber();
    }

    /** Its frame's size is read with javap. */
    static double mixed(int a, long b, double c, int d) {
        long sum = a + b;
        return sum + c + d;
    }

    public static void main(String[] args) throws Exception {
        Lab.exact("line", callersLine());
        Lab.exact("next line", callersLine());

        long[] sums = new long[3];
        Thread[] threads = new Thread[sums.length];
        for (int i = 0; i < threads.length; i++) {
            int index = i;
            threads[i] = new Thread(() -> {
                long sum = 0;
                for (int n = 1; n <= 200; n++) {
                    sum += (long) n * (index + 1);
                    Thread.yield();
                }
                sums[index] = sum;
            });
            threads[i].start();
        }
        for (int i = 0; i < threads.length; i++) {
            threads[i].join();
            Lab.exact("sum", sums[i]);
        }

        Throwable thrown = Lab.thrownBy(() -> System.arraycopy(new int[1], 0, new int[2], 0, 2));
        Lab.exact("thrown", thrown);
        Lab.exact("native frame", thrown.getStackTrace()[0]);
        Lab.exact("its line", thrown.getStackTrace()[0].getLineNumber());
    }
}
