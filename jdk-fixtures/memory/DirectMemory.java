// compare: -XX:MaxDirectMemorySize=32m -Xmx16m
// compare: -Xmx64m
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

public class DirectMemory {
    static final BufferPoolMXBean POOL = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
            .filter(pool -> pool.getName().equals("direct")).findAny().orElseThrow();

    static String figures() {
        return POOL.getCount() + " " + POOL.getTotalCapacity() + " " + POOL.getMemoryUsed();
    }

    public static void main(String[] args) throws Exception {
        List<ByteBuffer> kept = new ArrayList<>();
        Lab.exact("error", Lab.thrownBy(() -> {
            while (true) {
                kept.add(ByteBuffer.allocateDirect(10 * Lab.M));
            }
        }));
        Lab.exact("kept", figures());
        kept.clear();
        System.gc();
        Lab.soon(() -> POOL.getTotalCapacity() == 0);
        Lab.exact("dropped", figures());
        for (int i = 0; i < 20; i++) {
            ByteBuffer.allocateDirect(10 * Lab.M);
        }
        Lab.exact("dead buffers", "cause no error");
    }
}
