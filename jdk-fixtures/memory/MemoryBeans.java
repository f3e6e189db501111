// compare: -Xms40m -Xmx40m -Xmn10m -Djdk.net.hosts.file=/dev/null
import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GcInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryNotificationInfo;
import java.lang.management.MemoryPoolMXBean;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import javax.management.MBeanServer;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;

public class MemoryBeans {
    record Counted(long a, int b) {}

    static BlockingQueue<Notification> listenTo(Object bean) {
        BlockingQueue<Notification> queue = new LinkedBlockingQueue<>();
        ((NotificationEmitter) bean).addNotificationListener((notification, back) -> queue.add(notification), null, null);
        return queue;
    }

    static CompositeData next(BlockingQueue<Notification> queue) throws InterruptedException {
        Notification notification = queue.poll(60, TimeUnit.SECONDS);
        Lab.exact("notification", notification.getType() + " " + notification.getMessage());
        return (CompositeData) notification.getUserData();
    }

    static void structure() throws Exception {
        TreeSet<String> lines = new TreeSet<>();
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            lines.add(List.of(pool.getName(), pool.getType(), List.of(pool.getMemoryManagerNames()),
                    pool.getUsage().getMax(), pool.isUsageThresholdSupported(), pool.getCollectionUsage() != null)
                    .toString());
        }
        ManagementFactory.getMemoryManagerMXBeans()
                .forEach(manager -> lines.add(manager.getName() + List.of(manager.getMemoryPoolNames())));

        // What a console does: read every attribute of every bean.
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        for (ObjectName name : new TreeSet<>(server.queryNames(new ObjectName("java.lang:*"), null))) {
            for (var attribute : server.getMBeanInfo(name).getAttributes()) {
                if (Lab.thrownBy(() -> server.getAttribute(name, attribute.getName())) != null) {
                    lines.add("unsupported: " + name + " " + attribute.getName());
                }
            }
        }
        lines.forEach(System.out::println);
    }

    static void collections() throws Exception {
        var full = (com.sun.management.GarbageCollectorMXBean) Lab.collector("MarkSweepCompact");
        Lab.exact("before the first", full.getLastGcInfo());
        BlockingQueue<Notification> queue = listenTo(full);
        System.gc();
        GarbageCollectionNotificationInfo notified = GarbageCollectionNotificationInfo.from(next(queue));
        GcInfo info = full.getLastGcInfo();
        Lab.exact("collection", notified.getGcAction() + ", " + notified.getGcCause() + ", " + notified.getGcInfo().getId());
        Lab.exact("info", info.getId() + " " + info.getCompositeType().keySet() + " " + (info.getDuration() >= 0));
        Lab.exact("Eden after", info.getMemoryUsageAfterGc().get("Eden Space"));
        Lab.exact("Eden's collection usage", Lab.pool("Eden Space").getCollectionUsage());
        Lab.exact("Eden was in use", info.getMemoryUsageBeforeGc().get("Eden Space").getUsed() > 0);
        queue = listenTo(Lab.collector("Copy"));
        Lab.collectYoung(Lab.collector("Copy"));
        notified = GarbageCollectionNotificationInfo.from(next(queue));
        Lab.exact("collection", notified.getGcAction() + ", " + notified.getGcCause());
    }

    static void thresholds() throws Exception {
        MemoryPoolMXBean old = Lab.pool("Tenured Gen");
        BlockingQueue<Notification> queue = listenTo(ManagementFactory.getMemoryMXBean());
        old.setUsageThreshold(12 * Lab.M);
        Lab.sink = new byte[14 * Lab.M];
        MemoryNotificationInfo info = MemoryNotificationInfo.from(next(queue));
        Lab.exact("usage", info.getPoolName() + " " + info.getCount() + " " + old.isUsageThresholdExceeded());
        old.setCollectionUsageThreshold(12 * Lab.M);
        for (int i = 0; i < 2; i++) {
            System.gc();
            Lab.exact("after a collection", MemoryNotificationInfo.from(next(queue)).getCount());
        }
        Lab.sink = null;
        System.gc();
        Lab.exact("cleared", Lab.soon(() -> !old.isUsageThresholdExceeded() && !old.isCollectionUsageThresholdExceeded()));
        Lab.exact("counts", old.getUsageThresholdCount() + " " + old.getCollectionUsageThresholdCount());
    }

    static void flags() throws Exception {
        HotSpotDiagnosticMXBean bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        bean.setVMOption("MaxHeapFreeRatio", "80");
        Lab.command("vmSetFlag", "PrintConcurrentLocks", "true");
        for (String name : List.of("MaxHeapSize", "MaxMetaspaceSize", "MaxHeapFreeRatio", "PrintConcurrentLocks",
                "ObjectAlignmentInBytes", "MaxRAMPercentage", "HeapDumpPath")) {
            Lab.exact("flag", bean.getVMOption(name));
        }
        Lab.exact("unknown", Lab.thrownBy(() -> bean.getVMOption("Absent")));
        Lab.exact("read-only", Lab.thrownBy(() -> bean.setVMOption("MaxHeapSize", "1")));
        Lab.exact("out of range", Lab.thrownBy(() -> bean.setVMOption("MinHeapFreeRatio", "199")));
        Lab.exact("inconsistent", Lab.thrownBy(() -> bean.setVMOption("MinHeapFreeRatio", "99")));
        Lab.exact("VM.flags", Lab.command("vmFlags").contains("-XX:MaxHeapFreeRatio=80 "));
        Lab.exact("arguments", ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-Xmn10m"));
    }

    static void commands() throws Exception {
        Counted[] kept = new Counted[300];
        for (int i = 0; i < 1000; i++) {
            kept[i % kept.length] = new Counted(i, i);
        }
        List<String> histogram = Lab.command("gcClassHistogram").lines().toList();
        histogram.subList(0, 2).forEach(System.out::println);
        histogram.stream().filter(row -> row.contains("Counted")).forEach(row -> System.out.println(row.substring(5)));
        Lab.sink = kept;
        for (String command : List.of("gcHeapInfo", "vmStringtable")) {
            Lab.command(command).lines().takeWhile(line -> !line.startsWith("Shared"))
                    .filter(line -> !line.matches(" *the +space.*")).forEach(
                    line -> System.out.println(line.replaceAll(" *(0x\\p{XDigit}+|[0-9.]+)", "#")));
        }
        Lab.exact("a bad argument", Lab.thrownBy(() -> Lab.command("threadPrint", "-z")));
        Lab.exact("help", Lab.command("help", "Absent"));
    }

    public static void main(String[] args) throws Exception {
        collections();
        thresholds();
        structure();
        flags();
        commands();
    }
}
