import java.nio.ByteBuffer;

/** Native code at the edges of a process's life, and of its limits. */
public class Edges {
    static native Object leapfrog(Object object, int steps);

    static native ByteBuffer buffer(long capacity);

    static native void useLibrary();

    static native void tearDownAtExit();

    static volatile double smallest = Double.MIN_VALUE;

    public static void main(String[] args) throws Exception {
        Jni.load();
        System.out.println(Double.doubleToRawLongBits(smallest + smallest));
        System.out.println(leapfrog("the same", 5_000_000));
        try {
            System.out.println(buffer((1L << 32) + 16).capacity());
        } catch (IllegalArgumentException e) {
            System.out.println(e);
        }
        tearDownAtExit();
        Thread daemon = new Thread(() -> {
            while (true) {
                useLibrary();
            }
        });
        daemon.setDaemon(true);
        daemon.start();
        Thread.sleep(50);
        if (args.length > 0) {
            System.exit(0);
        }
    }
}
