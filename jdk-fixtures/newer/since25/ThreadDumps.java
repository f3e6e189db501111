package since25;

import static support.Show.show;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import javax.management.ObjectName;
import support.Threads;

/** Thread dumps show virtual threads, mounted or not, with what they hold and wait for. */
public class ThreadDumps {
    static class Held {}
    static class Wanted {}

    /** Or the compiler would remove the locks. */
    static volatile Held escaped;
    static volatile boolean isSpinning;
    static volatile boolean isOver;

    static Thread start(Thread.Builder builder, String name, Thread.State state, support.Show.Action wait) throws Exception {
        Thread thread = builder.name("watched " + name).start(() -> {
            synchronized (escaped = new Held()) {
                try {
                    wait.run();
                } catch (Throwable ended) {
                    isSpinning = false;
                }
            }
        });
        Threads.awaitState(thread, state);
        return thread;
    }

    static void spin() {
        for (isSpinning = true; !isOver; ) {}
    }

    static void await(Object monitor) throws InterruptedException {
        synchronized (monitor) {
            monitor.wait();
        }
    }

    public static void main(String[] args) throws Exception {
        Object taken = new Wanted();
        synchronized (taken) {
            for (Thread.Builder builder : List.of(Thread.ofVirtual(), Thread.ofPlatform().daemon())) {
                String kind = builder instanceof Thread.Builder.OfVirtual ? "virtual " : "platform ";
                start(builder, kind + "parked", Thread.State.WAITING, () -> LockSupport.park(new Wanted()));
                start(builder, kind + "waiting", Thread.State.WAITING, () -> await(new Wanted()));
                start(builder, kind + "blocked", Thread.State.BLOCKED, () -> await(taken));
            }
            start(Thread.ofVirtual(), "mounted", Thread.State.RUNNABLE, ThreadDumps::spin);
            while (!isSpinning) {
                Thread.sleep(1);
            }
            Path file = Path.of("threads.txt").toAbsolutePath();
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
            List.of(Files.readString(file).split("\n\n")).stream().filter(part -> part.contains("\"watched"))
                    .map(ThreadDumps::ownLines).sorted().forEach(System.out::println);

            String dump = (String) ManagementFactory.getPlatformMBeanServer().invoke(
                    new ObjectName("com.sun.management:type=DiagnosticCommand"), "threadPrint", new Object[] {new String[0]},
                    new String[] {String[].class.getName()});
            String carrier = dump.substring(dump.indexOf("Carrying virtual thread")).split("\n\n")[0];
            show("carrier", carrier.contains("Mounted virtual thread"), carrier.contains("ThreadDumps.spin"));
            isOver = true;
        }
    }

    /** Without ids, times, hashes and line numbers. */
    static String ownLines(String part) {
        return part.lines().filter(line -> line.contains("watched") || line.contains("since25") && !line.contains("Lambda"))
                .map(line -> line.replaceAll("^#\\d+|@\\p{XDigit}+|\\d{4}-\\S+|:\\d+", "").strip())
                .collect(Collectors.joining("\n  "));
    }
}
