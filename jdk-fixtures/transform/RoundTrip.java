import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Copies a jar, and each class in it through ASM. Usage: {@code RoundTrip IN OUT}.
 *
 * <p>{@code -Dfault=wrong} makes it turn {@code isub} into {@code iadd}, and {@code -Dfault=throw} makes it fail there.
 * {@code -Dfault=count} makes it turn {@code iconst_1} into {@code iconst_5}, in the actors of a concurrent test.
 */
public class RoundTrip {
    private static final String FAULT = System.getProperty("fault", "");

    public static void main(String[] arguments) throws IOException {
        try (ZipFile in = new ZipFile(new File(arguments[0]));
                ZipOutputStream out = new ZipOutputStream(new FileOutputStream(arguments[1]))) {
            for (ZipEntry entry : Collections.list(in.entries())) {
                byte[] bytes = in.getInputStream(entry).readAllBytes();
                out.putNextEntry(new ZipEntry(entry.getName()));
                out.write(entry.getName().endsWith(".class") ? copy(bytes) : bytes);
            }
        }
    }

    private static byte[] copy(byte[] bytes) {
        ClassWriter writer = new ClassWriter(0);
        new ClassReader(bytes).accept(new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
                return new MethodVisitor(api, super.visitMethod(access, name, type, signature, thrown)) {
                    @Override
                    public void visitInsn(int opcode) {
                        if (opcode == Opcodes.ISUB && FAULT.equals("throw")) {
                            throw new IllegalStateException("cannot subtract");
                        }
                        if (opcode == Opcodes.ISUB && FAULT.equals("wrong")) {
                            opcode = Opcodes.IADD;
                        } else if (opcode == Opcodes.ICONST_1 && FAULT.equals("count") && name.startsWith("actor")) {
                            opcode = Opcodes.ICONST_5;
                        }
                        super.visitInsn(opcode);
                    }
                };
            }
        }, 0);
        return writer.toByteArray();
    }
}
