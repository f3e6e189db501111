// compare: -XX:MetaspaceSize=4m -Xms400m -Xmx400m
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;

public class MetaspaceThreshold {
    public static void main(String[] args) {
        GarbageCollectorMXBean full = Lab.collector("MarkSweepCompact");
        byte[] file = Forge.classFile("Large", "java/lang/Object", List.of(), false, 10_000);
        for (int i = 0; i < 120; i++) {
            new Forge().define(file);
        }
        Lab.withinFactor("full collections for dead loaders", full.getCollectionCount(), 3);
        Lab.exact("young collections", Lab.collector("Copy").getCollectionCount());
        Lab.exact("classes were unloaded", ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() > 0);

        // The mark rises with what stays loaded.
        long before = full.getCollectionCount();
        Class<?>[] kept = new Class<?>[400];
        for (int i = 0; i < kept.length; i++) {
            kept[i] = new Forge().define(file);
        }
        Lab.withinFactor("full collections for live loaders", full.getCollectionCount() - before, 2);
    }
}
