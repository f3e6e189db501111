package compiled;

import static support.Show.show;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.function.IntConsumer;

/** An object stays reachable up to its fence, on every path, and so does what it holds. */
public class Reachability {
    static final RuntimeException FAILURE = new IllegalStateException();
    static Object handedOver;
    static WeakReference<Object> watch;
    static int early;
    /** With several classes at a call it is not inlined, and no check in it holds the object by chance. */
    static final IntConsumer[] WORK = {Reachability::work, Reachability::work, Reachability::work, Reachability::work};

    record Owner(Object resource) {}

    static Object take() {
        Object taken = handedOver;
        handedOver = null;
        return taken;
    }

    static void work(int round) {
        if (round % 4_000 == 0) {
            System.gc();
        }
        early += watch.refersTo(null) ? 1 : 0;
        if (round % 3 == 1) {
            throw FAILURE;
        }
    }

    static void plainly(int round) {
        Object resource = take();
        WORK[round % 4].accept(round);
        Reference.reachabilityFence(resource);
    }

    static void afterThrow(int round) {
        Object resource = take();
        try {
            WORK[round % 4].accept(round);
        } catch (IllegalStateException expected) {
            Reference.reachabilityFence(resource);
        }
    }

    static void throughOwner(int round) {
        Owner owner = new Owner(take());
        WORK[round % 4].accept(round);
        Reference.reachabilityFence(owner);
    }

    public static void main(String[] args) {
        for (int round = 0; round < 90_000; round++) {
            watch = new WeakReference<>(handedOver = new Object());
            switch (round % 3) {
                case 0 -> plainly(round);
                case 1 -> afterThrow(round);
                default -> throughOwner(round);
            }
        }
        show("cleared early", early);
    }
}
