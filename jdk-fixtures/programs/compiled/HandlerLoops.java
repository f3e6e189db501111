package compiled;

import static org.objectweb.asm.Opcodes.*;
import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;

/** An exception handler that covers itself is the head of a loop, and gets another exception each time round. */
public class HandlerLoops {
    static RuntimeException numbered(int number) {
        return new IllegalStateException("number " + number);
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visit(V1_5, ACC_PUBLIC, "compiled/Looping", null, "java/lang/Object", null);
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, "last", "(I)Ljava/lang/Object;", null, null);
        Label start = new Label();
        Label handler = new Label();
        Label end = new Label();
        code.visitTryCatchBlock(start, end, handler, null);
        code.visitLabel(start);
        code.visitInsn(ACONST_NULL);
        code.visitInsn(ATHROW);
        code.visitLabel(handler);
        code.visitIincInsn(0, -1);
        code.visitVarInsn(ILOAD, 0);
        code.visitJumpInsn(IFLE, end);
        code.visitVarInsn(ILOAD, 0);
        code.visitMethodInsn(INVOKESTATIC, "compiled/HandlerLoops", "numbered", "(I)Ljava/lang/RuntimeException;", false);
        code.visitInsn(ATHROW);
        code.visitLabel(end);
        code.visitInsn(ARETURN);
        code.visitMaxs(0, 0);
        Method last = MethodHandles.lookup().defineClass(writer.toByteArray()).getMethod("last", int.class);

        int right = 0;
        for (int i = 0; i < 500; i++) {
            right += last.invoke(null, 2 + i % 5).toString().endsWith("number 1") ? 1 : 0;
        }
        show("last exceptions", right);
    }
}
