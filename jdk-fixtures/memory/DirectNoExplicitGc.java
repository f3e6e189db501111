// compare: -XX:MaxDirectMemorySize=8m -XX:+DisableExplicitGC -Xms200m --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
import java.nio.ByteBuffer;
import jdk.internal.misc.Unsafe;

public class DirectNoExplicitGc {
    public static void main(String[] args) {
        Unsafe unsafe = Unsafe.getUnsafe();
        long address = unsafe.allocateMemory(64 * Lab.M);
        unsafe.setMemory(address, 64 * Lab.M, (byte) 7);
        Lab.exact("Unsafe ignores the limit", unsafe.getByte(address + 64 * Lab.M - 1));
        Lab.exact("and the pool", DirectMemory.figures());
        unsafe.freeMemory(address);
        Lab.exact("too much for Unsafe", Lab.thrownBy(() -> unsafe.allocateMemory(1L << 60)));

        ByteBuffer buffer = ByteBuffer.allocateDirect(6 * Lab.M);
        Lab.exact("allocated", DirectMemory.figures());
        unsafe.invokeCleaner(buffer);
        Lab.exact("cleaned", DirectMemory.figures());

        ByteBuffer.allocateDirect(6 * Lab.M);
        System.gc();
        Lab.exact("full collections", Lab.collector("MarkSweepCompact").getCollectionCount());
        Lab.exact("after a dead buffer", Lab.thrownBy(() -> ByteBuffer.allocateDirect(6 * Lab.M)));
    }
}
