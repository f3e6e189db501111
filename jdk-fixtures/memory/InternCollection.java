// compare: -Xms12m -Xmx12m
// compare: -Xms10m -Xmx10m
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

public class InternCollection {
    public static void main(String[] args) throws Exception {
        Lab.stringTable("entries");
        System.gc();
        for (int i = 0; i < 100_000; i++) {
            Integer.toString(i).intern();
        }
        Lab.withinFactor("entries since the last collection", Lab.stringTable("entries"), 4);
        WeakReference<String> unused = new WeakReference<>(Integer.toString(-77_777).intern());
        for (int i = 0; i < 600_000; i++) {
            Integer.toString(i).intern();
        }
        System.gc();
        Lab.exact("an unused entry", unused.get());
        Lab.exact("few entries stay", Lab.stringTable("literals") < 20_000);
        Lab.exact("keeping them", Lab.thrownBy(() -> {
            List<String> kept = new ArrayList<>();
            for (int i = 0; ; i++) {
                kept.add(Integer.toString(i).intern());
            }
        }));
    }
}
