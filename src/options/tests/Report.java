import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Prints what the command line made of this VM. */
public class Report {
    public static void main(String[] args) throws Exception {
        System.out.println(ManagementFactory.getRuntimeMXBean().getInputArguments());
        System.out.println(List.of(args));
        Map<?, ?> saved = (Map<?, ?>) Class.forName("jdk.internal.misc.VM").getMethod("getSavedProperties").invoke(null);
        new TreeMap<>(saved).forEach((key, value) -> {
            if (key.toString().matches("(jdk.module|jdk.internal|sun.java|sun.misc|java.compiler|sun.nio|java.class.path|test).*")) {
                System.out.println(key + "=" + value);
            }
        });
        System.out.println(Report.class.desiredAssertionStatus());
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() == MemoryType.HEAP) {
                System.out.println(pool.getUsage().getInit() + " " + pool.getUsage().getMax());
            }
        }
    }
}
