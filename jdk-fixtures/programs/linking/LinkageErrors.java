package linking;

import static org.objectweb.asm.Opcodes.*;
import static support.Assembler.OBJECT;
import static support.Assembler.instantiate;
import static support.Show.attempt;

import java.util.List;
import java.util.function.Consumer;
import org.objectweb.asm.MethodVisitor;
import support.Assembler;

/** Each way in which loading or resolution fails, with HotSpot's message. */
public class LinkageErrors {
    static final String TEXT = "Ljava/lang/String;";
    static final String WHO = "()" + TEXT;

    static Assembler library() {
        Assembler loader = new Assembler();
        loader.open("lib/Open", OBJECT).who(ACC_PUBLIC).field(ACC_PUBLIC, "own", TEXT).field(ACC_PUBLIC | ACC_STATIC, "shared", TEXT)
            .field(ACC_PRIVATE | ACC_STATIC, "secret", TEXT).field(ACC_PROTECTED | ACC_STATIC, "family", TEXT)
            .field(ACC_PUBLIC | ACC_STATIC | ACC_FINAL, "fixed", TEXT).method(ACC_PUBLIC | ACC_STATIC | ACC_NATIVE, "absent", WHO, null);
        loader.open("lib/Static", OBJECT).who(ACC_PUBLIC | ACC_STATIC);
        loader.open("lib/Private", OBJECT).who(ACC_PRIVATE);
        loader.open("lib/FinalMethod", OBJECT).who(ACC_PUBLIC | ACC_FINAL);
        loader.type(ACC_SUPER, "lib/Internal", OBJECT);
        loader.type(ACC_PUBLIC | ACC_FINAL, "lib/Final", OBJECT);
        loader.type(ACC_PUBLIC | ACC_ABSTRACT, "lib/Abstract", OBJECT).who(ACC_PUBLIC | ACC_ABSTRACT);
        loader.contract("lib/Contract").who(ACC_PUBLIC | ACC_ABSTRACT);
        loader.open("lib/Unfinished", "lib/Abstract", "lib/Contract");
        loader.type(ACC_PUBLIC | ACC_ABSTRACT, "lib/AbstractAgain", "lib/Open").who(ACC_PUBLIC | ACC_ABSTRACT);
        loader.open("lib/UnfinishedAgain", "lib/AbstractAgain");
        loader.open("lib/Shy", OBJECT, "lib/Contract").who(0);
        loader.open("lib/Egg", "lib/Hen");
        loader.open("lib/Hen", "lib/Egg");
        return loader;
    }

    /** Runs the code twice, since a failed resolution must fail again. */
    static void use(String label, Consumer<MethodVisitor> body) {
        Assembler loader = library();
        attempt(label, () -> loader.run("app/User", body));
        attempt("  again", () -> loader.call("app/User"));
    }

    static void call(int opcode, String receiver, String owner, String name, boolean onInterface) {
        use("call " + owner + "." + name + " on " + receiver, code -> {
            if (receiver != null) {
                instantiate(code, receiver);
            }
            code.visitMethodInsn(opcode, owner, name, WHO, onInterface);
        });
    }

    static void derive(String parent, String... interfaces) {
        Assembler loader = library();
        loader.open("app/Derived", parent, interfaces).who(ACC_PUBLIC);
        attempt("derive from " + parent + " " + List.of(interfaces), () -> loader.loadClass("app.Derived"));
    }

    public static void main(String[] args) {
        for (String name : List.of("lib/Missing", "lib/Internal", "lib/Abstract", "lib/Contract", "jdk/internal/misc/VM")) {
            use("new " + name, code -> instantiate(code, name));
        }
        for (String name : List.of("missing", "own", "secret", "family")) {
            use("getstatic " + name, code -> code.visitFieldInsn(GETSTATIC, "lib/Open", name, TEXT));
        }
        use("getfield shared", code -> {
            code.visitInsn(ACONST_NULL);
            code.visitFieldInsn(GETFIELD, "lib/Open", "shared", TEXT);
        });
        use("putstatic fixed", code -> {
            code.visitLdcInsn("new");
            code.visitInsn(DUP);
            code.visitFieldInsn(PUTSTATIC, "lib/Open", "fixed", TEXT);
        });
        use("null is of any class", code -> {
            code.visitInsn(ACONST_NULL);
            code.visitTypeInsn(CHECKCAST, "lib/Missing");
        });
        use("unverifiable", code -> code.visitInsn(ICONST_0));
        call(INVOKESTATIC, null, "lib/Open", "missing", false);
        call(INVOKESTATIC, null, "lib/Open", "who", false);
        call(INVOKESTATIC, null, "lib/Open", "absent", false);
        call(INVOKESTATIC, null, "lib/Static", "who", true);
        call(INVOKEVIRTUAL, "lib/Static", "lib/Static", "who", false);
        call(INVOKEVIRTUAL, "lib/Private", "lib/Private", "who", false);
        call(INVOKEVIRTUAL, "lib/Unfinished", "lib/Abstract", "who", false);
        call(INVOKEVIRTUAL, "lib/UnfinishedAgain", "lib/Open", "who", false);
        call(INVOKEVIRTUAL, "lib/Unfinished", "lib/Contract", "who", false);
        call(INVOKEINTERFACE, "lib/Open", "lib/Open", "who", true);
        call(INVOKEINTERFACE, "lib/Open", "lib/Contract", "who", true);
        call(INVOKEINTERFACE, "lib/Unfinished", "lib/Contract", "who", true);
        call(INVOKEINTERFACE, "lib/Shy", "lib/Contract", "who", true);
        for (String parent : List.of("lib/Missing", "lib/Final", "lib/FinalMethod", "lib/Contract", "lib/Internal", "lib/Egg")) {
            derive(parent);
        }
        derive(OBJECT, "lib/Open");
    }
}
