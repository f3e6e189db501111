import com.sun.jna.*;
import com.sun.jna.ptr.LongByReference;
import java.util.*;

/** Calls the C library, which calls back, on this thread and on one of its own. */
public class CallC {
    public interface Compare extends Callback {
        int invoke(Pointer a, Pointer b);
    }

    public interface Body extends Callback {
        Pointer invoke(Pointer argument);
    }

    public interface C extends Library {
        void qsort(int[] items, long count, long size, Compare compare);
        int snprintf(byte[] buffer, long size, String format, Object... arguments);
        int pthread_create(LongByReference thread, Pointer attributes, Body body, Pointer argument);
        int pthread_join(long thread, Pointer result);
    }

    public static void main(String[] args) {
        C c = Native.load("c", C.class);
        int[] items = new Random(1).ints(30_000).toArray();
        c.qsort(items, items.length, 4, (a, b) -> Integer.compare(a.getInt(0), b.getInt(0)));
        byte[] buffer = new byte[64];
        c.snprintf(buffer, buffer.length, "%s %d %.3f", "hash", Arrays.hashCode(items), Math.PI);
        System.out.println(Native.toString(buffer));

        Body body = argument -> {
            System.out.println("daemon: " + Thread.currentThread().isDaemon());
            return null;
        };
        LongByReference thread = new LongByReference();
        System.out.println(c.pthread_create(thread, null, body, null) + c.pthread_join(thread.getValue(), null));
        java.lang.ref.Reference.reachabilityFence(body);
    }
}
