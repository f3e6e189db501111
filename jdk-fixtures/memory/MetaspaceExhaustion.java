// compare: -XX:MaxMetaspaceSize=8m
// compare: -XX:MaxMetaspaceSize=4m
// compare: -XX:MaxMetaspaceSize=8m -XX:-UseCompressedClassPointers
// compare: -XX:CompressedClassSpaceSize=16m
// compare: -XX:CompressedClassSpaceSize=4m
import java.lang.management.MemoryPoolMXBean;

public class MetaspaceExhaustion {
    static int classes;

    static void defineForever() {
        for (Forge forge = new Forge(); ; classes++) {
            forge.defineEmpty(classes);
        }
    }

    public static void main(String[] args) {
        MemoryPoolMXBean metaspace = Lab.pool("Metaspace");
        MemoryPoolMXBean classSpace = Lab.pool("Compressed Class Space");
        Lab.exact("error", Lab.thrownBy(MetaspaceExhaustion::defineForever));
        if (classSpace != null) {
            // Otherwise HotSpot cannot map its class archive, and the JDK takes most of the room.
            Lab.withinFactor("classes", classes, 2);
        }
        Lab.exact("Metaspace limit", metaspace.getUsage().getMax());
        Lab.exact("class space limit", classSpace == null ? null : classSpace.getUsage().getMax());
        Lab.exact("dropping the loader makes room", new Forge().defineEmpty(0));
        System.gc();
        Lab.exact("the memory came back", Lab.used(metaspace) < metaspace.getPeakUsage().getUsed() - Lab.M);
    }
}
