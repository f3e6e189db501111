// status: 1
package exceptions;

import java.io.IOException;

public class Uncaught {
    public static void main(String[] args) throws Exception {
        Thread quiet = new Thread(() -> { throw new IllegalStateException("in a thread"); }, "worker");
        quiet.start();
        quiet.join();
        Thread handled = new Thread(() -> { throw new Error("first"); }, "handled");
        handled.setUncaughtExceptionHandler((thread, thrown) -> { throw new IllegalArgumentException("in the handler"); });
        handled.start();
        handled.join();
        throw new IOException("in main", new ArithmeticException());
    }
}
