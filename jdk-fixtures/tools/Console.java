import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.tools.attach.VirtualMachine;
import java.io.IOException;
import java.lang.management.*;
import javax.management.MBeanServerConnection;
import javax.management.remote.*;

/** Connects to a local process as jconsole does, and reads what that draws. Then it asks for a heap dump, twice. */
public class Console {
    public static void main(String[] args) throws Exception {
        VirtualMachine target = VirtualMachine.attach(args[0]);
        try (JMXConnector connector = JMXConnectorFactory.connect(new JMXServiceURL(target.startLocalManagementAgent()))) {
            MBeanServerConnection beans = connector.getMBeanServerConnection();
            for (MemoryPoolMXBean pool : ManagementFactory.getPlatformMXBeans(beans, MemoryPoolMXBean.class)) {
                if (pool.getType() == MemoryType.HEAP) {
                    System.out.println(pool.getName() + ": " + pool.getUsage().getMax());
                }
            }
            ThreadMXBean threads = ManagementFactory.getPlatformMXBean(beans, ThreadMXBean.class);
            System.out.println("deadlocked: " + threads.findDeadlockedThreads().length);
            int classes = ManagementFactory.getPlatformMXBean(beans, ClassLoadingMXBean.class).getLoadedClassCount();
            System.out.println("has classes: " + (classes > 400));
            var diagnostics = ManagementFactory.getPlatformMXBean(beans, HotSpotDiagnosticMXBean.class);
            diagnostics.dumpHeap("bean.hprof", true);
            try {
                diagnostics.dumpHeap("bean.hprof", true);
            } catch (IOException refused) {
                System.out.println(refused);
            }
        }
        target.detach();
    }
}
