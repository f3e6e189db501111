import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.HashMap;
import java.util.Map;

/**
 * Says what the JVM makes of classes, without running them. It reads the classes that cases may
 * refer to, then the cases, and prints a verdict and a message for each.
 */
public final class Judge extends ClassLoader {
    private static final Map<String, byte[]> CORPUS = new HashMap<>();

    public static void main(String[] arguments) throws IOException {
        var in = new DataInputStream(new BufferedInputStream(System.in));
        for (int count = in.readInt(); count > 0; count--) {
            CORPUS.put(in.readUTF().replace('/', '.'), in.readNBytes(in.readInt()));
        }
        for (int count = in.readInt(); count > 0; count--) {
            String verdict = new Judge().judge(in.readUTF().replace('/', '.'), in.readNBytes(in.readInt()));
            System.out.println(verdict.lines().limit(5).reduce("", String::concat).replaceAll("[^\t -~]", "?"));
        }
    }

    private String judge(String name, byte[] bytes) {
        Class<?> defined;
        try {
            defined = defineClass(name, bytes, 0, bytes.length);
        } catch (LinkageError error) {
            return describe("define", error);
        }
        try {
            // Looking for a method links the class, and loads nothing else.
            var lookup = MethodHandles.privateLookupIn(defined, MethodHandles.lookup());
            lookup.findStatic(defined, "no such method", MethodType.methodType(void.class));
            throw new AssertionError("the method exists");
        } catch (NoSuchMethodException expected) {
            return "ok\t";
        } catch (IllegalAccessException wrapper) {
            return describe("link", wrapper.getCause());
        }
    }

    private static String describe(String stage, Throwable error) {
        return stage + " " + error.getClass().getSimpleName() + "\t" + error.getMessage();
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        byte[] bytes = CORPUS.get(name);
        return bytes == null ? super.loadClass(name, resolve) : defineClass(name, bytes, 0, bytes.length);
    }
}
