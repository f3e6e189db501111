// flags: --enable-native-access=ALL-UNNAMED
// stress: -XX:GCStressInterval=5000
package since21;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static support.Show.attempt;
import static support.Show.show;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.concurrent.CountDownLatch;

@SuppressWarnings({"restricted", "try"})
public class Foreign {
    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.global();
    static final MethodHandle LABS = function("labs", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG));

    static MethodHandle function(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().find(name).orElseThrow(), descriptor, options);
    }

    static MemorySegment callback(String name, FunctionDescriptor descriptor, Arena arena) throws Exception {
        return LINKER.upcallStub(MethodHandles.lookup().findStatic(Foreign.class, name, descriptor.toMethodType()), descriptor, arena);
    }

    static MemorySegment text(String text) {
        return ARENA.allocate(text.length() + 1).copyFrom(MemorySegment.ofArray(text.getBytes()));
    }

    static int compare(MemorySegment left, MemorySegment right) {
        System.gc();
        return Integer.compare(left.reinterpret(4).get(JAVA_INT, 0), right.reinterpret(4).get(JAVA_INT, 0));
    }

    static byte many(byte a, short b, int c, long d, float e, double f, long g, long h, int i, byte j, double k, double l,
            double m, double n, double o, double p, float q, double r) {
        show("many", a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
        return j;
    }

    static MemorySegment same(MemorySegment structure) {
        return ARENA.allocate(structure.byteSize(), 8).copyFrom(structure);
    }

    static MemorySegment onNativeThread(MemorySegment argument) {
        show("native thread", Thread.currentThread().isDaemon(), argument.address());
        return MemorySegment.ofAddress(9);
    }

    public static void main(String[] args) throws Throwable {
        show("strlen", function("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS)).invoke(text("cupping")));
        show("ldexpf", function("ldexpf", FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT, JAVA_INT)).invoke(1.5f, 3));
        long sum = 0;
        for (long i = 0; i < 50_000; i++) {
            sum += (long) LABS.invokeExact(-i);
        }
        show("hot", sum);
        MemorySegment buffer = ARENA.allocate(64);
        FunctionDescriptor print = FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT, JAVA_DOUBLE, ADDRESS);
        int length = (int) function("snprintf", print, Linker.Option.firstVariadicArg(3)).invoke(buffer, 64L, text("%d %.2f %s"), -3, 2.5, text("x"));
        show("variadic", new String(buffer.asSlice(0, length).toArray(JAVA_BYTE)));
        MemorySegment state = ARENA.allocate(Linker.Option.captureStateLayout());
        MethodHandle close = function("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"));
        show("errno", close.invoke(state, -1), state.get(JAVA_INT, 0));
        MethodHandle divide = function("ldiv", FunctionDescriptor.of(MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG), JAVA_LONG, JAVA_LONG));
        show("ldiv", ((MemorySegment) divide.invoke(ARENA, 17L, 5L)).toArray(JAVA_LONG));

        for (int round = 0; round < 2; round++) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment numbers = arena.allocate(16, 4).copyFrom(MemorySegment.ofArray(new int[] {3, round, 7, -1}));
                function("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS))
                        .invoke(numbers, 4L, 4L, callback("compare", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS), arena));
                show("sorted", numbers.toArray(JAVA_INT));
            }
        }
        FunctionDescriptor many = FunctionDescriptor.of(JAVA_BYTE, JAVA_BYTE, JAVA_SHORT, JAVA_INT, JAVA_LONG, JAVA_FLOAT, JAVA_DOUBLE, JAVA_LONG,
                JAVA_LONG, JAVA_INT, JAVA_BYTE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_FLOAT, JAVA_DOUBLE);
        show("there and back", LINKER.downcallHandle(callback("many", many, ARENA), many)
                .invoke((byte) -1, (short) -2, -3, -4L, 5f, 6d, 7L, 8L, -9, (byte) -10, 11d, 12d, 13d, 14d, 15d, 16d, 17f, 18d));
        MemoryLayout[][] structures = {
            {JAVA_INT, JAVA_FLOAT}, {JAVA_DOUBLE, JAVA_LONG}, {JAVA_LONG, JAVA_DOUBLE}, {JAVA_DOUBLE, JAVA_DOUBLE}, {JAVA_LONG, JAVA_LONG, JAVA_DOUBLE},
        };
        for (MemoryLayout[] members : structures) {
            MemoryLayout layout = MemoryLayout.structLayout(members);
            MemorySegment value = ARENA.allocate(layout).copyFrom(MemorySegment.ofArray(new long[] {11, 22, 33}).asSlice(0, layout.byteSize()));
            FunctionDescriptor echo = FunctionDescriptor.of(layout, layout);
            show("structure", ((MemorySegment) LINKER.downcallHandle(callback("same", echo, ARENA), echo).invoke(ARENA, value)).toArray(JAVA_INT));
        }
        MemorySegment word = ARENA.allocate(JAVA_LONG);
        function("pthread_create", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG))
                .invoke(word, 0L, callback("onNativeThread", FunctionDescriptor.of(ADDRESS, ADDRESS), ARENA), 8L);
        function("pthread_join", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS)).invoke(word.get(JAVA_LONG, 0), word);
        show("joined", word.get(JAVA_LONG, 0));

        // The reader's loop is compiled by the time that its memory goes back to the system.
        Arena shared = Arena.ofShared();
        MemorySegment large = shared.allocate(64 << 20, 8);
        CountDownLatch hot = new CountDownLatch(1);
        Thread reader = Thread.ofPlatform().start(() -> attempt("closed under a reader", () -> {
            for (long total = 0, round = 0; ; round++) {
                for (int i = 0; i < 20_000; i++) {
                    total += large.getAtIndex(JAVA_LONG, i);
                }
                if (round == 10 + total) {
                    hot.countDown();
                }
            }
        }));
        hot.await();
        for (boolean closed = false; !closed; ) {
            try {
                shared.close();
                closed = true;
            } catch (IllegalStateException inUse) {
                closed = !shared.scope().isAlive();
            }
        }
        reader.join();

        // No closing thread waits for another.
        support.Threads.race(4, index -> {
            for (int i = 0; i < 50; i++) {
                Arena.ofShared().close();
            }
        });
        show("closed at once", true);
    }
}
