package shutdown;

import static support.Show.check;
import static support.Show.show;

import support.Threads;

/** The VM outlives main while another thread runs, ignores daemons, and then runs its hooks. */
public class LastThread {
    public static void main(String[] args) {
        Thread main = Thread.currentThread();
        Thread daemon = new Thread(() -> {
            while (true) {
                new StringBuilder().append(args.length);
            }
        });
        daemon.setDaemon(true);
        daemon.start();
        Thread removed = new Thread(() -> show("removed hook"));
        Runtime.getRuntime().addShutdownHook(removed);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            show("hook", daemon.isAlive(), main.getState());
            check("too late", () -> Runtime.getRuntime().addShutdownHook(removed));
        }));
        show("removed", Runtime.getRuntime().removeShutdownHook(removed));
        Threads.start("last", () -> {
            main.join();
            show("main has ended", main.isAlive());
            throw new IllegalStateException("does not change the status");
        });
    }
}
