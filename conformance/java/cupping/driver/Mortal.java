package cupping.driver;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** An object whose finalizer brings it back to life. */
final class Mortal {
    private final BlockingQueue<Mortal> risen;
    private final int[] number;

    private Mortal(BlockingQueue<Mortal> risen, int number) {
        this.risen = risen;
        this.number = new int[] {number};
    }

    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected void finalize() {
        risen.add(this);
    }

    /** Drops some of many, and tells which were finalized, and how many weak references outlived that. */
    static String outlive(int count, int pick, Runnable collectYoung) throws Exception {
        BlockingQueue<Mortal> risen = new LinkedBlockingQueue<>();
        List<Mortal> kept = new ArrayList<>();
        List<Reference<Mortal>> weak = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            kept.add(new Mortal(risen, i));
            weak.add(new WeakReference<>(kept.get(i)));
        }
        kept.removeIf(mortal -> (mortal.number[0] + pick) % 3 != 0);
        if (pick % 2 == 0) {
            collectYoung.run();
        }
        Meter.settle();
        Set<Integer> numbers = new TreeSet<>();
        for (int i = kept.size(); i < count; i++) {
            numbers.add(risen.poll(5, TimeUnit.SECONDS).number[0]);
        }
        // No finalizer runs twice.
        Meter.settle();
        weak.removeIf(reference -> reference.get() == null);
        return numbers + " again=" + risen.size() + " weak=" + weak.size() + "/" + kept.size();
    }
}
