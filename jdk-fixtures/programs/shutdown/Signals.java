// status: 143
package shutdown;

import static support.Show.attempt;
import static support.Show.show;

import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import sun.misc.Signal;

public class Signals {
    public static void main(String[] args) throws Exception {
        BlockingQueue<String> received = new LinkedBlockingQueue<>();
        Signal signal = new Signal("WINCH");
        show("previous", signal.getNumber(), Signal.handle(signal, caught -> received.add(caught + " on " + Thread.currentThread().getName())));
        for (int i = 0; i < 3; i++) {
            Signal.raise(signal);
            show("received", received.take());
        }
        attempt("unknown", () -> new Signal("NOSUCH"));
        for (String name : List.of("KILL", "SEGV", "QUIT")) {
            attempt(name, () -> Signal.handle(new Signal(name), caught -> {}));
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> show("hook runs on SIGTERM")));
        Signal.raise(new Signal("TERM"));
        Thread.sleep(Long.MAX_VALUE);
    }
}
