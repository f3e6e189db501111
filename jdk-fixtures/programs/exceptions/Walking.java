// stress: -XX:GCStressInterval=200
package exceptions;

import static support.Show.attempt;
import static support.Show.show;

import java.lang.StackWalker.Option;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

public class Walking {
    static final StackWalker CLASSES = StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE);

    static class Helper {
        static Class<?> caller() {
            return CLASSES.getCallerClass();
        }
    }

    public static List<String> frames(StackWalker walker) {
        return walker.walk(frames -> frames.map(Object::toString).toList());
    }

    static long recurse(int more, long wide) {
        return more == 0 ? CLASSES.walk(frames -> frames.filter(frame -> frame.getMethodName().equals("recurse")).count()) : recurse(more - 1, wide);
    }

    public static void main(String[] args) throws Exception {
        show("caller", Helper.caller());
        attempt("no caller class", () -> StackWalker.getInstance().getCallerClass());
        Method frames = Walking.class.getMethod("frames", StackWalker.class);
        show("plain", frames.invoke(null, StackWalker.getInstance()));
        show("with reflection", frames.invoke(null, StackWalker.getInstance(Option.SHOW_REFLECT_FRAMES)));
        Supplier<Long> hidden = () -> StackWalker.getInstance(Set.of(Option.SHOW_HIDDEN_FRAMES, Option.RETAIN_CLASS_REFERENCE))
            .walk(all -> all.filter(frame -> frame.getDeclaringClass().isHidden()).count());
        show("hidden frames", hidden.get());
        show("many batches", recurse(700, 0));
        CLASSES.forEach(frame -> show("frame", frame.getDeclaringClass(), frame.getMethodType(), frame.getDescriptor(),
            frame.getByteCodeIndex(), frame.getFileName(), frame.getLineNumber(), frame.toStackTraceElement()));
        show("nested", CLASSES.<Object>walk(outer -> outer.map(frame -> CLASSES.walk(Stream::count) > 1).toList()));
        attempt("escaped stream", () -> CLASSES.walk(stream -> stream).count());
    }
}
