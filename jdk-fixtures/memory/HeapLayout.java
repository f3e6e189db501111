// compare: -Xms100m -Xmx100m
// compare: -Xms100m -Xmx100m -XX:NewRatio=3 -XX:SurvivorRatio=4
// compare: -Xms9m -Xmx9m
// compare: -Xms60m -Xmx60m -XX:SurvivorRatio=6
// compare: -Xms20m -Xmx200m
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryUsage;

public class HeapLayout {
    static long used() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    static String sizes(MemoryUsage usage) {
        return usage.getInit() + " " + usage.getCommitted() + " " + usage.getMax();
    }

    public static void main(String[] args) {
        for (String name : new String[] {"Eden Space", "Survivor Space", "Tenured Gen"}) {
            Lab.exact(name, sizes(Lab.pool(name).getUsage()));
        }
        Lab.exact("heap", sizes(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage()));
        Lab.exact("maxMemory", Runtime.getRuntime().maxMemory());
        Lab.exact("totalMemory", Runtime.getRuntime().totalMemory());
        if (Runtime.getRuntime().maxMemory() > 20 * Lab.M) {
            long before = used();
            Lab.sink = new byte[10 * Lab.M];
            Lab.within("held", used() - before, 3 * Lab.M / 2);
            Lab.sink = null;
            Lab.within("dropped", used() - before, 3 * Lab.M / 2);
        }
    }
}
