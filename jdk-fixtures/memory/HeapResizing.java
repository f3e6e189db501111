// compare: -Xms16m -Xmx256m -XX:MarkSweepDeadRatio=0
// compare: -Xms16m -Xmx256m -XX:MarkSweepDeadRatio=0 -XX:-ShrinkHeapInSteps -XX:MaxHeapFreeRatio=50
import java.lang.management.MemoryPoolMXBean;

public class HeapResizing {
    public static void main(String[] args) {
        MemoryPoolMXBean old = Lab.pool("Tenured Gen");
        Lab.sink = new byte[60 * Lab.M];
        System.gc();
        Lab.within("grown", old.getUsage().getCommitted(), 2 * Lab.M);
        Lab.sink = null;
        for (int i = 0; i < 5; i++) {
            System.gc();
            Lab.within("shrinking", old.getUsage().getCommitted(), 2 * Lab.M);
        }
        Lab.within("peak", old.getPeakUsage().getUsed(), Lab.M);
        old.resetPeakUsage();
        Lab.within("peak once reset", old.getPeakUsage().getUsed(), Lab.M);
    }
}
