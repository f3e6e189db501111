// compare: -Xms40m -Xmx40m -Xmn10m
import java.lang.management.GarbageCollectorMXBean;

public class YoungCollections {
    public static void main(String[] args) {
        GarbageCollectorMXBean young = Lab.collector("Copy");
        GarbageCollectorMXBean full = Lab.collector("MarkSweepCompact");
        long garbage = Lab.pool("Eden Space").getUsage().getCommitted() * 21 / 2;
        System.gc();
        long youngBefore = young.getCollectionCount();
        long fullBefore = full.getCollectionCount();
        for (long bytes = 0; bytes < garbage; bytes += Lab.K) {
            Lab.sink = new byte[Lab.K - 16];
        }
        Lab.exact("young", young.getCollectionCount() - youngBefore);
        Lab.exact("full", full.getCollectionCount() - fullBefore);
    }
}
