// compare:
import java.lang.management.MemoryPoolMXBean;
import java.util.Collections;
import java.util.List;

/** Static fields are in the heap; other metadata and the constant pool are in Metaspace. */
public class ClassFootprint {
    static final MemoryPoolMXBean METASPACE = Lab.pool("Metaspace");

    static long[] define(List<String> statics, int constants) throws Throwable {
        Forge forge = new Forge();
        forge.defineEmpty(0);
        byte[] file = Forge.classFile("Measured", "java/lang/Object", statics, true, constants);
        Lab.Action define = () -> forge.define(file);
        long before = Lab.used(METASPACE);
        long heap = Lab.allocatedBy(define);
        return new long[] {heap, Lab.used(METASPACE) - before};
    }

    public static void main(String[] args) throws Throwable {
        define(List.of(), 0);
        long[] empty = define(List.of(), 0);
        long[] statics = define(Collections.nCopies(1000, "J"), 0);
        long[] constants = define(List.of(), 10_000);
        Lab.exact("heap for an empty class", empty[0]);
        Lab.exact("heap for 1000 static longs", statics[0]);
        Lab.exact("heap for 10000 constants", constants[0]);
        Lab.exact("an empty class takes Metaspace", empty[1] > 0);
        Lab.exact("fields take more", statics[1] > empty[1] + 1000 * 8);
        Lab.exact("constants take more", constants[1] > empty[1] + 10_000 * 4);
    }
}
