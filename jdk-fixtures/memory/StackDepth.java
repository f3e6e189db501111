// compare: -Xss256k
// compare: -Xss512k
// compare: -XX:MaxJavaStackTraceDepth=10
import java.util.ArrayList;
import java.util.List;

public class StackDepth {
    static int depth;
    static int finallyRuns;

    static void narrow() {
        depth++;
        narrow();
    }

    static long wide(long a, long b, long c, long d, long e, long f, long g, long h) {
        depth++;
        return wide(b, c, d, e, f, g, h, a + 1) + a + b + c + d + e + f + g + h;
    }

    static void guarded() {
        depth++;
        try {
            guarded();
        } finally {
            finallyRuns++;
        }
    }

    static int depthOf(Lab.Action action) {
        depth = 0;
        return Lab.thrownBy(action) instanceof StackOverflowError ? depth : -1;
    }

    public static void main(String[] args) throws Exception {
        Throwable error = Lab.thrownBy(StackDepth::narrow);
        Lab.exact("error", error);
        Lab.exact("trace entries", error.getStackTrace().length);
        int narrow = depthOf(StackDepth::narrow);
        int wide = depthOf(() -> wide(1, 2, 3, 4, 5, 6, 7, 8));
        Lab.withinFactor("narrow frames", narrow, 3);
        Lab.withinFactor("wide frames", wide, 3);
        Lab.exact("wide frames fail sooner", wide < narrow);
        Lab.exact("every finally ran", depthOf(StackDepth::guarded) == finallyRuns);

        for (int size : new int[] {1, 256 * Lab.K, 2 * Lab.M, 16 * Lab.M}) {
            Runnable measure = () -> Lab.withinFactor("own stack size", depthOf(StackDepth::narrow), 3);
            Thread thread = new Thread(null, measure, "sized", size);
            thread.start();
            thread.join();
        }

        List<Object> one = new ArrayList<>();
        one.add(List.of(one));
        Lab.exact("lists that contain each other", Lab.thrownBy(one::toString));
    }
}
