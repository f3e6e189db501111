// flags: -Xmx24m
package memory;

import static support.Show.show;

import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.List;

public class SoftUnderPressure {
    public static void main(String[] args) {
        List<SoftReference<byte[]>> cache = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            cache.add(new SoftReference<>(new byte[1 << 20]));
        }
        show("some were cleared", cache.get(0).get() == null);
        List<byte[]> strong = new ArrayList<>();
        try {
            while (true) {
                strong.add(new byte[1 << 20]);
            }
        } catch (OutOfMemoryError e) {
            strong.clear();
            show("all are cleared before the error", cache.stream().allMatch(soft -> soft.get() == null));
        }
    }
}
