import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.util.HashMap;
import java.util.Map;

/** Reads sets of classes. For each, calls {@code run} on a new object of the first, and prints its linkage error. */
public final class Runner extends ClassLoader {
    private final Map<String, byte[]> classes = new HashMap<>();

    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        var in = new DataInputStream(new BufferedInputStream(System.in));
        while (in.available() > 0) {
            var loader = new Runner();
            String first = null;
            for (int count = in.readInt(); count > 0; count--) {
                String name = in.readUTF().replace('/', '.');
                loader.classes.put(name, in.readNBytes(in.readInt()));
                first = first == null ? name : first;
            }
            Throwable thrown = loader.run(first);
            System.out.println(thrown instanceof LinkageError ? thrown.getClass().getSimpleName() : "ok");
        }
    }

    private Throwable run(String name) throws ReflectiveOperationException {
        try {
            Class<?> user = loadClass(name);
            user.getMethod("run").invoke(user.getConstructor().newInstance());
            return null;
        } catch (InvocationTargetException wrapper) {
            return wrapper.getCause();
        } catch (LinkageError error) {
            return error;
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = classes.get(name);
        if (bytes == null) {
            throw new ClassNotFoundException(name);
        }
        return defineClass(name, bytes, 0, bytes.length);
    }
}
