// compare: -Xms100m -Xmx100m -Xmn40m
// compare: -Xms100m -Xmx100m -Xmn40m -XX:MaxTenuringThreshold=5
// compare: -Xms100m -Xmx100m -Xmn40m -XX:MaxTenuringThreshold=0
// compare: -Xms100m -Xmx100m -Xmn40m -XX:TargetSurvivorRatio=90
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.MemoryPoolMXBean;

public class TenuringAge {
    static byte[] live;

    public static void main(String[] args) {
        GarbageCollectorMXBean young = Lab.collector("Copy");
        MemoryPoolMXBean old = Lab.pool("Tenured Gen");
        for (int megabytes : new int[] {1, 3, 5}) {
            System.gc();
            Lab.collectYoung(young);
            long before = Lab.used(old);
            live = new byte[megabytes * Lab.M];
            int collections = 0;
            for (; Lab.used(old) - before < live.length; collections++) {
                Lab.collectYoung(young);
            }
            Lab.exact(megabytes + "m is promoted by collection", collections);
        }
    }
}
