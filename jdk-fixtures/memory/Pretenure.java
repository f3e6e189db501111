// compare: -Xms40m -Xmx40m -Xmn10m -XX:PretenureSizeThreshold=1m
// compare: -Xms40m -Xmx40m -Xmn10m
import java.lang.management.MemoryPoolMXBean;

public class Pretenure {
    public static void main(String[] args) {
        MemoryPoolMXBean old = Lab.pool("Tenured Gen");
        for (int size : new int[] {Lab.M - 8, Lab.M, 12 * Lab.M}) {
            System.gc();
            long before = Lab.used(old);
            Lab.sink = new byte[size - 16];
            long growth = Lab.used(old) - before;
            Lab.exact("old bytes for " + size, growth);
        }
    }
}
