// flags: -Xmx24m
package exceptions;

import static support.Show.attempt;
import static support.Show.show;

public class OutOfMemory {
    record Link(Link next, long[] ballast) {}

    static Link chain;

    static void fill(int size) {
        while (true) {
            chain = new Link(chain, new long[size]);
        }
    }

    public static void main(String[] args) throws Exception {
        attempt("one array", () -> new long[100_000_000]);
        attempt("many dimensions", () -> new int[4000][4000]);
        for (int size : new int[] {100_000, 1000, 30}) {
            try {
                fill(size);
            } catch (OutOfMemoryError e) {
                chain = null;
                show("filled", e);
            }
            show("room again", new byte[8 << 20].length);
        }
        attempt("in the library", () -> {
            StringBuilder text = new StringBuilder("x");
            while (true) {
                text.append(text);
            }
        });
        Thread thread = new Thread(() -> fill(10_000));
        thread.setUncaughtExceptionHandler((dead, thrown) -> {
            chain = null;
            show("uncaught", thrown);
        });
        thread.start();
        thread.join();
    }
}
