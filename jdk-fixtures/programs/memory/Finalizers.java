// stress: -XX:GCStressInterval=200
package memory;

import static support.Show.attempt;
import static support.Show.show;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicInteger;
import support.Garbage;

@SuppressWarnings({"deprecation", "removal"})
public class Finalizers {
    static final AtomicInteger finalized = new AtomicInteger();
    static volatile Phoenix risen;

    static class Counted implements Cloneable {
        Counted(boolean fail) {
            if (fail) {
                throw new IllegalStateException();
            }
        }

        Object copy() throws CloneNotSupportedException {
            return clone();
        }

        @Override
        protected void finalize() {
            finalized.incrementAndGet();
            throw new IllegalStateException("ignored");
        }
    }

    static class Phoenix {
        final int[] contents = {4, 2};
        String thread;

        @Override
        protected void finalize() {
            thread = Thread.currentThread().getName();
            risen = this;
        }
    }

    static void litter() throws CloneNotSupportedException {
        for (int i = 0; i < 10; i++) {
            new Counted(false) {}.copy();
        }
        attempt("half made", () -> new Counted(true));
    }

    public static void main(String[] args) throws Exception {
        litter();
        show("finalized", Garbage.collectUntil(() -> finalized.get() == 21), finalized);
        Phoenix[] box = {new Phoenix()};
        Reference<Phoenix> weak = new WeakReference<>(box[0]);
        Reference<Phoenix> phantom = new PhantomReference<>(box[0], new ReferenceQueue<>());
        box[0] = null;
        Garbage.collectUntil(() -> risen != null);
        show("resurrected", risen.contents, risen.thread, weak.get(), phantom.refersTo(null));
        risen = null;
        show("only once", Garbage.collectUntil(() -> phantom.refersTo(null)), risen);
        System.runFinalization();
    }
}
