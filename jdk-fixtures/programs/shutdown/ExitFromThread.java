// status: 42
package shutdown;

import static support.Show.show;

import support.Threads;

public class ExitFromThread {
    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.print("hook, without a newline")));
        try {
            Threads.start("leaver", () -> System.exit(256 + 42)).join();
        } finally {
            show("never reached");
        }
    }
}
