// flags: -XX:-RestrictContended
package reflection;

import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import support.Unsafes;

/** With the flag, a program's own classes may ask for padding too. */
@SuppressWarnings({"deprecation", "removal"})
public class PaddedFields {
    public static void main(String[] args) throws Exception {
        ClassWriter writer = new ClassWriter(0);
        writer.visit(Opcodes.V17, 0, "reflection/Padded", null, "java/lang/Object", null);
        writer.visitField(0, "plain", "I", null, null);
        writer.visitField(0, "padded", "I", null, null).visitAnnotation("Ljdk/internal/vm/annotation/Contended;", true).visitEnd();
        for (Field field : MethodHandles.lookup().defineClass(writer.toByteArray()).getDeclaredFields()) {
            show(field.getName(), Unsafes.get().objectFieldOffset(field));
        }
    }
}
