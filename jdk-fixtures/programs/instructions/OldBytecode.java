// stress: -XX:GCStressInterval=200
package instructions;

import static org.objectweb.asm.Opcodes.*;
import static support.Show.attempt;
import static support.Show.show;

import java.util.List;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import support.Assembler;

/** Subroutines, wide forms and narrowing, which javac never emits. */
public class OldBytecode {
    /** One subroutine, which collects, is called with a reference and then with an int in the same slot. */
    static void subroutine(MethodVisitor code, int base) {
        Label entry = new Label();
        Assembler.instantiate(code, "java/lang/StringBuilder");
        code.visitVarInsn(ASTORE, base);
        Assembler.instantiate(code, "java/util/ArrayList");
        code.visitVarInsn(ASTORE, base + 1);
        code.visitJumpInsn(JSR, entry);
        code.visitVarInsn(ALOAD, base);
        code.visitVarInsn(ALOAD, base + 1);
        append(code, "Ljava/lang/Object;");
        code.visitLdcInsn(0x12345678);
        code.visitVarInsn(ISTORE, base + 1);
        code.visitVarInsn(ASTORE, base);
        code.visitJumpInsn(JSR, entry);
        code.visitIincInsn(base + 1, -30000);
        code.visitVarInsn(ALOAD, base);
        code.visitVarInsn(ILOAD, base + 1);
        append(code, "I");
        code.visitInsn(ARETURN);
        code.visitLabel(entry);
        code.visitVarInsn(ASTORE, base + 2);
        code.visitMethodInsn(INVOKESTATIC, "java/lang/System", "gc", "()V", false);
        code.visitVarInsn(ALOAD, base);
        code.visitLdcInsn("sub ");
        append(code, "Ljava/lang/String;");
        code.visitInsn(POP);
        code.visitVarInsn(RET, base + 2);
    }

    static void append(MethodVisitor code, String type) {
        code.visitMethodInsn(INVOKEVIRTUAL, "java/lang/StringBuilder", "append", "(" + type + ")Ljava/lang/StringBuilder;", false);
    }

    public static void main(String[] args) {
        for (int version : new int[] {V1_1, V1_4, V1_5, V1_6, V1_7}) {
            for (int base : new int[] {0, 300}) {
                Assembler loader = new Assembler("old", version, null);
                loader.open("Old", Assembler.OBJECT).method(ACC_PUBLIC | ACC_STATIC, "run", "()Ljava/lang/Object;", code -> subroutine(code, base));
                attempt("jsr in version " + (version & 0xffff), () -> loader.call("Old"));
            }
        }
        for (String type : List.of("Z", "B", "C", "S")) {
            Assembler loader = new Assembler();
            loader.open("Narrow", Assembler.OBJECT).field(ACC_STATIC, "field", type).method(ACC_STATIC, "result", "()" + type, code -> {
                code.visitLdcInsn(0x1fffe);
                code.visitInsn(IRETURN);
            }).runs(code -> {
                Assembler.instantiate(code, "java/lang/StringBuilder");
                code.visitMethodInsn(INVOKESTATIC, "Narrow", "result", "()" + type, false);
                append(code, "I");
                code.visitLdcInsn(0x18083);
                code.visitFieldInsn(PUTSTATIC, "Narrow", "field", type);
                code.visitFieldInsn(GETSTATIC, "Narrow", "field", type);
                append(code, "I");
            });
            attempt("narrowing " + type, () -> loader.call("Narrow"));
        }
        for (int opcode : new int[] {MONITORENTER, MONITOREXIT}) {
            attempt("unbalanced " + opcode, () -> new Assembler().run("Unbalanced", code -> {
                code.visitLdcInsn("lock");
                code.visitInsn(DUP);
                code.visitInsn(opcode);
            }));
            show("still held", Thread.holdsLock("lock"));
        }
    }
}
