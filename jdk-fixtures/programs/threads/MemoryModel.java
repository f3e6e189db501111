package threads;

import static support.Show.show;

import java.util.Arrays;
import java.util.concurrent.Phaser;
import java.util.stream.Stream;
import support.Threads;

/** Outcomes that the Java memory model forbids are counted, and must stay at zero. */
public class MemoryModel {
    static final int ROUNDS = 100_000;

    static class Flags { volatile int left; volatile int right; int leftSaw; int rightSaw; }
    static class Frozen { final int[] values = {1, 2, 3}; }

    static volatile long wide;
    static volatile int published;
    static volatile boolean stop;
    static int payload;
    static Frozen racy;

    public static void main(String[] args) throws Exception {
        Flags[] rounds = Stream.generate(Flags::new).limit(ROUNDS).toArray(Flags[]::new);
        Phaser together = new Phaser(2);
        Threads.race(2, index -> {
            for (int i = 0; i < ROUNDS; i++) {
                Flags flags = rounds[i];
                if (i % 500 == 0) {
                    together.arriveAndAwaitAdvance();
                }
                if (index == 0) {
                    flags.left = 1;
                    flags.leftSaw = flags.right;
                } else {
                    flags.right = 1;
                    flags.rightSaw = flags.left;
                }
            }
        });
        show("store buffering", Arrays.stream(rounds).filter(flags -> flags.leftSaw + flags.rightSaw == 0).count());

        int[] forbidden = new int[3];
        Threads.race(2, index -> {
            for (int i = 1; i <= ROUNDS; i++) {
                if (index == 0) {
                    payload = i;
                    published = i;
                    wide = i % 2 == 0 ? 0 : -1;
                    racy = new Frozen();
                } else {
                    long value = wide;
                    Frozen frozen = racy;
                    forbidden[0] += published > payload ? 1 : 0;
                    forbidden[1] += value != 0 && value != -1 ? 1 : 0;
                    forbidden[2] += frozen != null && frozen.values[2] != 3 ? 1 : 0;
                }
            }
        });
        show("stale, torn, unfrozen", forbidden);

        byte[] neighbours = new byte[4];
        Threads.race(4, index -> {
            for (int i = 0; i < ROUNDS; i++) {
                neighbours[index]++;
            }
        });
        show("no word tearing", neighbours);

        Thread spinner = Threads.start("spinner", () -> {
            while (!stop) {
                payload++;
            }
        });
        Thread.sleep(10);
        System.gc();
        stop = true;
        spinner.join();
        show("a loop without calls lets the collector in", spinner.isAlive());
    }
}
