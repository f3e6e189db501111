// Whether HotSpot's Parallel collector gives up depends on timing, so its usual answer is written out.
// run: -Xmx10m -XX:+UseParallelGC
// expect: error: java.lang.OutOfMemoryError: GC overhead limit exceeded
// run: -Xmx10m -XX:+UseParallelGC -XX:-UseGCOverheadLimit
// expect: error: java.lang.OutOfMemoryError: Java heap space
// run: -Xmx10m -XX:+UseParallelGC -- interned
// expect: error: java.lang.OutOfMemoryError: Java heap space
// compare: -Xmx10m
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

public class OverheadLimit {
    public static void main(String[] args) {
        Lab.exact("error", Lab.thrownBy(() -> {
            List<String> interned = new ArrayList<>();
            Map<Integer, String> map = new TreeMap<>();
            for (int i = 0; ; i++) {
                if (args.length == 0) {
                    map.put(i, Integer.toString(i));
                } else {
                    interned.add(Integer.toString(i).intern());
                }
            }
        }));
    }
}
