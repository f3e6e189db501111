package linking;

import static org.objectweb.asm.Opcodes.*;
import static support.Assembler.OBJECT;
import static support.Show.attempt;
import static support.Show.show;

import java.util.Arrays;
import java.util.List;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import support.Assembler;
import support.Show.Computation;

/** Which error a class with two faults gets. */
public class FaultOrder extends ClassLoader {
    /** The wording of format and verification errors is each JVM's own. */
    static void showError(String label, Computation computation) {
        attempt(label, () -> {
            try {
                return computation.run();
            } catch (LinkageError error) {
                return error.getClass();
            }
        });
    }

    static void define(String label, byte[] bytes) {
        showError(label, () -> new FaultOrder().defineClass("Case", bytes, 0, bytes.length));
    }

    static void interfacesComeBeforeTheRest(String name) {
        show("implementing", name);
        Assembler drafts = new Assembler();
        define("  twice", drafts.open("Case", OBJECT, name, name).writer.toByteArray());
        define("  without code", drafts.open("Case", OBJECT, name).method(0, "run", "()V", null).writer.toByteArray());
        byte[] bytes = drafts.type(ACC_INTERFACE | ACC_ABSTRACT, "Case", "java/lang/Number", name, name).writer.toByteArray();
        define("  with a superclass", bytes);
        for (int missing = 1; missing <= 13; missing++) {
            define("  less " + missing + " bytes", Arrays.copyOf(bytes, bytes.length - missing));
        }
    }

    static void load(int kind, String name, String descriptor) {
        Handle handle = new Handle(kind, "java/lang/String", name, descriptor, false);
        attempt(handle.toString(), () -> new Assembler().run("Case", code -> code.visitLdcInsn(handle)));
    }

    public static void main(String[] args) {
        List.of("java/lang/Runnable", "java/lang/String", "Missing", "Case").forEach(FaultOrder::interfacesComeBeforeTheRest);

        load(H_INVOKESTATIC, "valueOf", "(LMissing;)Ljava/lang/String;");
        load(H_GETSTATIC, "CASE_INSENSITIVE_ORDER", "LMissing;");
        load(H_INVOKEVIRTUAL, "valueOf", "(I)Ljava/lang/String;");
        load(H_INVOKESTATIC, "length", "()I");
        load(H_INVOKEVIRTUAL, "isLatin1", "()Z");

        Assembler old = new Assembler("old", V1_5, null);
        old.open("Case", OBJECT).method(ACC_STATIC, "ending", "()V", code -> {
            Label start = new Label();
            code.visitLabel(start);
            code.visitInsn(RETURN);
            code.visitJumpInsn(JSR, start);
        });
        showError("ending in jsr", () -> old.loadClass("Case").getFields().length);
    }
}
