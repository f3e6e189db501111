package linking;

import static org.objectweb.asm.Opcodes.*;
import static support.Assembler.OBJECT;
import static support.Show.attempt;
import static support.Show.show;

import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import support.Assembler;

/** Class files that say untrue things of themselves, which a JVM does not check. */
public class FalseClaims extends ClassLoader {
    static Class<?> withHugeStack() {
        ClassWriter writer = new ClassWriter(0);
        writer.visit(V17, ACC_PUBLIC, "Greedy", null, OBJECT, null);
        for (int depth = 0; depth < 4; depth++) {
            MethodVisitor code = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, "at" + depth, "()V", null, null);
            if (depth > 0) {
                code.visitMethodInsn(INVOKESTATIC, "Greedy", "at" + (depth - 1), "()V", false);
            }
            code.visitInsn(RETURN);
            code.visitMaxs(65535, 0);
        }
        byte[] bytes = writer.toByteArray();
        return new FalseClaims().defineClass(null, bytes, 0, bytes.length);
    }

    public static void main(String[] args) throws Exception {
        attempt("huge stack", () -> withHugeStack().getMethod("at3").invoke(null));
        Assembler loader = new Assembler();
        loader.open("Outer$Inner", OBJECT).writer.visitInnerClass("Outer$Inner", "Outer", "Inner", ACC_INTERFACE | ACC_ABSTRACT);
        Class<?> inner = loader.loadClass("Outer$Inner");
        show("an interface only as an inner class", inner.isInterface(), inner.getModifiers());
    }
}
