// flags: -Xss512k
package exceptions;

import static support.Show.show;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import support.Show;

public class StackOverflow {
    static final Object LOCK = new Object();
    static int depth;
    static int unwound;

    static int plain(int n) {
        depth++;
        return plain(n + 1) + 1;
    }

    static void locked() {
        synchronized (LOCK) {
            locked();
        }
    }

    static synchronized void counted() {
        depth++;
        try {
            counted();
        } finally {
            unwound++;
        }
    }

    public static void reflective() throws Throwable {
        try {
            StackOverflow.class.getMethod("reflective").invoke(null);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    static void survive(String label, Show.Action action) {
        try {
            action.run();
        } catch (Throwable thrown) {
            while (thrown.getCause() != null) {
                thrown = thrown.getCause();
            }
            show(label, thrown);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 3; round++) {
            depth = 0;
            try {
                plain(0);
            } catch (StackOverflowError e) {
                show("plain", e, depth > 1000, e.getStackTrace().length, e.getStackTrace()[5].getMethodName());
            }
        }
        survive("locked", StackOverflow::locked);
        depth = 0;
        survive("counted", StackOverflow::counted);
        show("unwound", depth == unwound, Thread.holdsLock(LOCK), Thread.holdsLock(StackOverflow.class));
        survive("reflective", StackOverflow::reflective);
        List<Object> cycle = new ArrayList<>();
        cycle.add(List.of(cycle));
        survive("library", cycle::hashCode);
        int[] depths = new int[2];
        for (int i = 0; i < 2; i++) {
            depth = 0;
            Thread thread = new Thread(null, () -> survive("thread", () -> plain(0)), "sized", i == 0 ? 256 << 10 : 8 << 20);
            thread.start();
            thread.join();
            depths[i] = depth;
        }
        show("a larger stack goes deeper", depths[1] > 2 * depths[0]);
    }
}
