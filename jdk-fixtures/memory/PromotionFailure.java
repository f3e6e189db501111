// compare: -Xms20m -Xmx20m -Xmn10m
import java.lang.management.GarbageCollectorMXBean;

/** More survives a young collection than the old generation can take. */
public class PromotionFailure {
    public static void main(String[] args) {
        GarbageCollectorMXBean young = Lab.collector("Copy");
        GarbageCollectorMXBean full = Lab.collector("MarkSweepCompact");
        int[][] blocks = new int[52][];
        long youngBefore = 0;
        long fullBefore = 0;
        for (int i = 0; i < blocks.length; i++) {
            if (i == 26) {
                System.gc();
                youngBefore = young.getCollectionCount();
                fullBefore = full.getCollectionCount();
            }
            blocks[i] = new int[64 * Lab.K];
            blocks[i][i] = i;
        }
        // A JVM may see that a young collection would fail, and run only a full one.
        for (long count = young.getCollectionCount() + full.getCollectionCount();
                young.getCollectionCount() + full.getCollectionCount() == count;) {
            Lab.sink = new byte[8 * Lab.K];
        }
        Lab.exact("young", young.getCollectionCount() - youngBefore);
        Lab.exact("full", full.getCollectionCount() - fullBefore);
        int sum = 0;
        for (int i = 0; i < blocks.length; i++) {
            sum += blocks[i][i];
        }
        Lab.exact("sum", sum);
    }
}
