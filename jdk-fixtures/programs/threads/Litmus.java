package threads;

import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.concurrent.Phaser;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import support.Threads;

/**
 * Two threads race over many fresh states, and outcomes that the memory model forbids must not appear. An argument
 * multiplies the rounds, and adds a race that may go either way, to show that the threads do meet.
 */
public class Litmus {
    static final VarHandle X = handle("x");
    static final VarHandle Y = handle("y");
    static int repeats = 1;

    static final class State {
        int x, y, first, second;
        volatile int flag;
        volatile Box published;
        Box racy;
    }

    static final class Box {
        final int frozen;
        int plain;

        Box(int value) {
            frozen = value;
            plain = value;
        }
    }

    static VarHandle handle(String field) {
        try {
            return MethodHandles.lookup().findVarHandle(State.class, field, int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void race(String name, Consumer<State> left, Consumer<State> right, Predicate<State> isForbidden) throws Exception {
        long count = 0;
        for (int repeat = 0; repeat < repeats; repeat++) {
            State[] states = Stream.generate(State::new).limit(30_000).toArray(State[]::new);
            Phaser together = new Phaser(2);
            Threads.race(2, index -> {
                for (int i = 0; i < states.length; i++) {
                    if (i % 300 == 0) {
                        together.arriveAndAwaitAdvance();
                    }
                    (index == 0 ? left : right).accept(states[i]);
                }
            });
            count += Arrays.stream(states).filter(isForbidden).count();
        }
        show(name, count);
    }

    static Box lazily(State s) {
        if (s.published == null) {
            synchronized (s) {
                if (s.published == null) {
                    s.published = new Box(++s.x);
                }
            }
        }
        return s.published;
    }

    public static void main(String[] args) throws Exception {
        Predicate<State> neitherSawTheOther = s -> s.first + s.second == 0;
        if (args.length > 0) {
            repeats = Integer.parseInt(args[0]);
            race("allowed: plain store buffering", s -> { s.x = 1; s.first = s.y; }, s -> { s.y = 1; s.second = s.x; }, neitherSawTheOther);
        }
        race("volatile handles", s -> { X.setVolatile(s, 1); s.first = (int) Y.getVolatile(s); },
                s -> { Y.setVolatile(s, 1); s.second = (int) X.getVolatile(s); }, neitherSawTheOther);
        race("full fences", s -> { s.x = 1; VarHandle.fullFence(); s.first = s.y; },
                s -> { s.y = 1; VarHandle.fullFence(); s.second = s.x; }, neitherSawTheOther);
        race("a volatile read forgets earlier reads", s -> { s.x = 1; s.flag = 1; },
                s -> { s.y = s.x; s.first = s.flag; s.second = s.x; }, s -> s.first > s.second);
        race("release and acquire", s -> { s.x = 1; Y.setRelease(s, 1); },
                s -> { s.second = s.x; s.first = (int) Y.getAcquire(s); s.second += s.x; }, s -> s.first > s.second);
        race("coherence", s -> { X.setOpaque(s, 1); },
                s -> { s.first = (int) X.getOpaque(s); s.second = (int) X.getOpaque(s); }, s -> s.first > s.second);
        race("one CAS wins", s -> s.first = X.compareAndSet(s, 0, 1) ? 1 : 0, s -> s.second = X.compareAndSet(s, 0, 2) ? 1 : 0,
                s -> s.first + s.second != 1);
        race("no lost addition", s -> s.first = (int) X.getAndAdd(s, 1), s -> s.second = (int) X.getAndAdd(s, 1), s -> s.x != 2);
        race("locks exclude", s -> { synchronized (s) { s.x++; s.y++; } }, s -> { synchronized (s) { s.first = s.x++; s.second = s.y; } },
                s -> s.first != s.second || s.x != 2);
        race("final fields", s -> s.racy = new Box(1), s -> { Box box = s.racy; s.first = box == null ? 1 : box.frozen; }, s -> s.first != 1);
        race("safe publication", s -> s.first = lazily(s).plain, s -> s.second = lazily(s).plain, s -> s.first != 1 || s.second != 1);
    }
}
