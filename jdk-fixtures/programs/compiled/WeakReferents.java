package compiled;

import static support.Show.show;

import java.lang.ref.WeakReference;

/** Compiled code holds a referent no more strongly than the interpreter does. */
public class WeakReferents {
    static volatile Object held;
    static volatile boolean isWatching;

    static void collect(int times) {
        for (int i = 0; i < times; i++) {
            System.gc();
        }
    }

    /** The reference never leaves this method. */
    static boolean survives(int collections) {
        WeakReference<Object> weak = new WeakReference<>(new int[1]);
        collect(collections);
        return weak.get() != null;
    }

    /** Nothing in the loop writes to memory. */
    static void watch(WeakReference<Object> weak, long rounds) {
        for (long i = 0; i < rounds && weak.get() != null; i++) {
        }
    }

    public static void main(String[] args) throws InterruptedException {
        held = new Object();
        WeakReference<Object> weak = new WeakReference<>(held);
        for (int i = 0; i < 20_000; i++) {
            survives(i % 5_000 == 0 ? 1 : 0);
            watch(weak, 3);
            watch(new WeakReference<>(null), 3);
        }
        show("survives", survives(1));

        Thread watcher = new Thread(() -> {
            isWatching = true;
            watch(weak, Long.MAX_VALUE);
        });
        watcher.start();
        while (!isWatching) {
            Thread.sleep(5);
        }
        Thread.sleep(20);
        held = null;
        while (watcher.isAlive()) {
            collect(1);
            watcher.join(5);
        }
        show("seen to go", weak.get());
    }
}
