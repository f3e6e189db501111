// compare: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED --add-opens java.base/java.lang=ALL-UNNAMED
// compare: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED --add-opens java.base/java.lang=ALL-UNNAMED -XX:-UseCompressedClassPointers
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import jdk.internal.misc.Unsafe;

/** The size and every field's offset, for each class of java.base. */
public class BaseLayouts {
    static final Unsafe UNSAFE = Unsafe.getUnsafe();

    static String layout(Class<?> type, Field[] fields) throws Throwable {
        StringBuilder line = new StringBuilder();
        for (Field field : fields) {
            boolean isStatic = Modifier.isStatic(field.getModifiers());
            long offset = isStatic ? UNSAFE.staticFieldOffset(field) : UNSAFE.objectFieldOffset(field);
            line.append(field.getName()).append('@').append(offset).append(' ');
        }
        Lab.Action allocate = () -> Lab.sink = UNSAFE.allocateInstance(type);
        boolean isConcrete = !Modifier.isAbstract(type.getModifiers()) && Lab.thrownBy(allocate) == null;
        return line.append(isConcrete ? Lab.allocatedBy(allocate) : "-").toString();
    }

    public static void main(String[] args) throws Throwable {
        // Unlike getDeclaredFields, it hides nothing.
        Method allFields = Class.class.getDeclaredMethod("getDeclaredFields0", boolean.class);
        allFields.setAccessible(true);
        List<String> files;
        try (ModuleReader reader = ModuleFinder.ofSystem().find("java.base").orElseThrow().open()) {
            files = reader.list().filter(file -> file.endsWith(".class") && file.contains("/")).sorted().toList();
        }
        Class<?> event = Class.forName("jdk.internal.event.Event");
        StringBuilder report = new StringBuilder();
        for (String file : files) {
            String name = file.substring(0, file.lastIndexOf('.')).replace('/', '.');
            Class<?> type = Class.forName(name, false, null);
            // HotSpot adds Flight Recorder's fields to events, and a stack chunk is each VM's own affair.
            if (!event.isAssignableFrom(type) && !type.getName().endsWith(".StackChunk")) {
                report.append(name).append(": ").append(layout(type, (Field[]) allFields.invoke(type, false)));
                report.append('\n');
            }
        }
        System.out.print(report);
        System.exit(0);
    }
}
