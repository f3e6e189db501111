// flags: -XX:MaxDirectMemorySize=8m
package memory;

import static support.Show.show;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import support.Garbage;

public class Cleaners {
    public static void main(String[] args) throws Exception {
        Cleaner cleaner = Cleaner.create();
        AtomicInteger cleaned = new AtomicInteger();
        for (int i = 0; i < 50; i++) {
            cleaner.register(new Object(), cleaned::incrementAndGet);
        }
        Cleaner.Cleanable kept = cleaner.register(args, () -> cleaned.addAndGet(100));
        show("cleaned", Garbage.collectUntil(() -> cleaned.get() == 50));
        kept.clean();
        kept.clean();
        Reference.reachabilityFence(args);
        show("by hand, once", cleaned);
        long total = 0;
        for (int i = 0; i < 40; i++) {
            total += ByteBuffer.allocateDirect(1 << 20).putLong(8, i).getLong(8);
        }
        show("direct buffers are given back", total);
    }
}
