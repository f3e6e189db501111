// compare:
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

public class ThreadBeans {
    static final ThreadMXBean BEAN = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final CountDownLatch BOTH_HOLD = new CountDownLatch(2);
    static final ReentrantLock LOCK = new ReentrantLock();
    static final Object MONITOR = new int[0];

    static class Worker extends Thread {
        Worker(String name) {
            super(name);
            setDaemon(true);
        }

        static void meet() {
            for (BOTH_HOLD.countDown(); BOTH_HOLD.getCount() != 0;) {
                Thread.yield();
            }
        }

        @Override
        public void run() {
            if (getName().equals("one")) {
                synchronized (MONITOR) {
                    meet();
                    LOCK.lock();
                }
            } else if (getName().equals("two")) {
                LOCK.lock();
                meet();
                synchronized (MONITOR) {
                    LOCK.unlock();
                }
            } else {
                Lab.sink = new byte[Lab.M];
                synchronized (Worker.class) {
                    synchronized (this) {
                        try {
                            wait();
                        } catch (InterruptedException e) {
                            return;
                        }
                    }
                }
            }
        }
    }

    static String masked(Object text) {
        return text.toString().replaceAll("0x\\p{XDigit}+|@\\p{XDigit}+\\b(?!\\.)|(Id=|#|cpu=|elapsed=|nid=(?!0x))[0-9.]+|\\[\\d+]", "#");
    }

    public static void main(String[] args) throws Exception {
        int[] before = {BEAN.getThreadCount(), BEAN.getDaemonThreadCount()};
        Worker[] workers = {new Worker("one"), new Worker("two"), new Worker("three")};
        long[] ids = Arrays.stream(workers).mapToLong(Thread::getId).toArray();
        Lab.exact("not started", BEAN.getThreadInfo(ids[0]) + " " + BEAN.getThreadCpuTime(ids[0]));
        BEAN.setThreadContentionMonitoringEnabled(true);
        Arrays.stream(workers).forEach(Thread::start);
        Lab.soon(() -> Arrays.stream(workers).noneMatch(worker -> worker.getState() == Thread.State.RUNNABLE)
                && BEAN.findDeadlockedThreads() != null);

        Lab.exact("more threads", (BEAN.getThreadCount() - before[0]) + " " + (BEAN.getDaemonThreadCount() - before[1]));
        Lab.exact("deadlocked", Arrays.equals(BEAN.findDeadlockedThreads(), Arrays.copyOf(ids, 2)));
        Lab.exact("on monitors alone", BEAN.findMonitorDeadlockedThreads());
        for (ThreadInfo info : BEAN.getThreadInfo(ids, true, true)) {
            System.out.print(masked(info));
        }
        for (ThreadInfo info : BEAN.getThreadInfo(ids, true, false, 1)) {
            Lab.exact("one frame", info.getStackTrace().length + " " + info.getLockedMonitors().length);
        }
        Lab.exact("blocked time runs", Lab.soon(() -> BEAN.getThreadInfo(ids[1]).getBlockedTime() > 0));
        Lab.exact("waits", BEAN.getThreadInfo(ids[2]).getWaitedCount());
        Lab.within("allocated", BEAN.getThreadAllocatedBytes(ids)[2], 4 * Lab.K);
        Lab.exact("processor time", BEAN.getThreadCpuTime(ids[2]) > 0 && BEAN.getCurrentThreadUserTime() >= 0);

        String dump = Lab.command("threadPrint", "-l");
        for (String part : dump.split("\n\n+(?=\\S)")) {
            if (part.matches("(?s)(\"(one|two|three)\"|Found|Java stack).*")) {
                System.out.println(masked(part.strip()));
            }
        }
    }
}
