// flags: -Xmx16m -XX:+UseSerialGC -XX:TieredStopAtLevel=1
package compiled;

import static support.Show.show;

/**
 * When the heap runs out, a handler finds the objects that the compiler never allocated, with their locks. HotSpot's
 * second compiler would skip the handler, so it is left out.
 */
public class ExhaustedHeap {
    static final class Cell {
        Cell next;
        int value = 7;
    }

    static Cell chain;

    static int fill(int count) {
        Cell outer = new Cell();
        outer.next = new Cell();
        long[] small = {1, 2, 3};
        Integer boxed = count;
        int caught = 0;
        synchronized (outer) {
            try {
                for (int i = 0; i < count; i++) {
                    Cell cell = new Cell();
                    cell.next = chain;
                    chain = cell;
                    outer.next.value = 8;
                }
            } catch (OutOfMemoryError error) {
                chain = null;
                caught = Thread.holdsLock(outer) ? 1000 : -1;
            }
        }
        return caught + outer.value + outer.next.value + (int) small[2] + (boxed == count ? 100 : 0);
    }

    /** Compiled code is entered and left at each failure, and the stack must not grow with that. */
    static int failOften(int[] lengths) {
        int failures = 0;
        for (int i = 0; i < 12_000_000; i++) {
            try {
                failures += new byte[lengths[i % 2_000 == 0 ? 1 : 0]].length;
            } catch (OutOfMemoryError error) {
                failures++;
            }
        }
        return failures;
    }

    public static void main(String[] args) {
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < 30_000; i++) {
                chain = null;
                fill(5);
            }
            show("after running out", fill(Integer.MAX_VALUE));
        }
        show("failures", failOften(new int[] {0, Integer.MAX_VALUE}));
    }
}
