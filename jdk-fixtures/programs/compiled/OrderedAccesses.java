package compiled;

import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import support.Threads;

/** Neither our passes nor the back end merge or move accesses that are ordered. */
public class OrderedAccesses {
    static final VarHandle FLAG = MethodHandles.arrayElementVarHandle(int[].class);
    static final int[] FLAGS = {0};

    static volatile int version;
    static int left, right;
    static boolean isReady;
    static volatile boolean isDone;

    /** A sequence lock. If the two loads of the version were one, a torn pair would pass. */
    static boolean isTorn() {
        int before = version;
        int first = left, second = right;
        VarHandle.acquireFence();
        return first != second && before % 2 == 0 && version == before;
    }

    static void waitFor(String label, Runnable loop, Runnable release) throws InterruptedException {
        isReady = false;
        FLAGS[0] = 0;
        Thread waiter = Threads.start(label, loop::run);
        Thread.sleep(60);
        release.run();
        waiter.join();
        show(label, "ended");
    }

    public static void main(String[] args) throws InterruptedException {
        Thread writer = Threads.start("writer", () -> {
            for (int i = 0; !isDone; i++) {
                version = 2 * i + 1;
                VarHandle.storeStoreFence();
                left = i;
                right = i;
                version = 2 * i + 2;
            }
        });
        int torn = 0;
        for (int i = 0; i < 5_000_000; i++) {
            torn += isTorn() ? 1 : 0;
        }
        isDone = true;
        writer.join();
        show("torn", torn);

        Runnable ready = () -> isReady = true;
        Runnable flag = () -> FLAG.setVolatile(FLAGS, 0, 1);
        waitFor("onSpinWait", () -> { while (!isReady) Thread.onSpinWait(); }, ready);
        waitFor("acquireFence", () -> { while (!isReady) VarHandle.acquireFence(); }, ready);
        waitFor("loadLoadFence", () -> { while (!isReady) VarHandle.loadLoadFence(); }, ready);
        waitFor("getOpaque", () -> { while ((int) FLAG.getOpaque(FLAGS, 0) == 0) {} }, flag);
        waitFor("getAcquire", () -> { while ((int) FLAG.getAcquire(FLAGS, 0) == 0) {} }, flag);
    }
}
