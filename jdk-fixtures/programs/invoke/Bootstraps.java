package invoke;

import static org.objectweb.asm.Opcodes.*;
import static support.Show.attempt;
import static support.Show.show;

import java.io.IOException;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.function.Consumer;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Type;
import support.Assembler;

/** Call sites and dynamic constants with bootstrap methods of our own. */
public class Bootstraps {
    static final String PREFIX = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
    static final Handle SITE = new Handle(H_INVOKESTATIC, "invoke/Bootstraps", "site",
        PREFIX + "Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/Object;", false);
    static final Handle CONSTANT = new Handle(H_INVOKESTATIC, "invoke/Bootstraps", "constant",
        PREFIX + "Ljava/lang/Class;[Ljava/lang/Object;)Ljava/lang/Object;", false);

    public static Object site(MethodHandles.Lookup caller, String name, MethodType type, Object... arguments) throws Exception {
        Object value = constant(caller, name, type.returnType(), arguments);
        return switch (name) {
            case "nothing", "text" -> value;
            case "mistyped" -> new ConstantCallSite(MethodHandles.constant(int.class, 1));
            default -> new ConstantCallSite(MethodHandles.constant(Object.class, value));
        };
    }

    public static Object constant(MethodHandles.Lookup caller, String name, Class<?> type, Object... arguments) throws Exception {
        show("  bootstrap", caller, name, type, arguments);
        return switch (name) {
            case "nothing" -> null;
            case "text" -> "text";
            case "exception" -> throw new IOException("checked");
            case "linkage" -> throw new NoSuchFieldError("passed on");
            default -> arguments.length == 0 ? name : arguments[0];
        };
    }

    static void twice(String label, Consumer<MethodVisitor> body) {
        Assembler loader = new Assembler();
        attempt(label, () -> loader.run("User", body));
        attempt("  again", () -> loader.call("User"));
    }

    public static void main(String[] args) {
        Handle getter = new Handle(H_GETSTATIC, "java/lang/Integer", "MAX_VALUE", "I", false);
        Object[] all = {1, 2L, 3f, 4d, "five", Type.getType("[I"), Type.getMethodType("(J)V"), getter, new ConstantDynamic("inner", "J", CONSTANT, 9L)};
        for (String name : List.of("value", "nothing", "text", "mistyped", "exception", "linkage")) {
            Object[] arguments = name.equals("value") ? all : new Object[0];
            twice("site " + name, code -> code.visitInvokeDynamicInsn(name, "()Ljava/lang/Object;", SITE, arguments));
            twice("constant " + name, code -> code.visitLdcInsn(new ConstantDynamic(name, "Ljava/lang/Number;", CONSTANT, arguments)));
        }
        twice("each instruction links for itself", code -> {
            code.visitInvokeDynamicInsn("same", "()Ljava/lang/Object;", SITE);
            code.visitInvokeDynamicInsn("same", "()Ljava/lang/Object;", SITE);
        });
        twice("a constant links once", code -> {
            code.visitLdcInsn(new ConstantDynamic("same", "Ljava/lang/Object;", CONSTANT));
            code.visitLdcInsn(new ConstantDynamic("same", "Ljava/lang/Object;", CONSTANT));
        });
        for (String type : List.of("I", "J", "F", "D")) {
            twice("primitive " + type, code -> {
                code.visitLdcInsn(new ConstantDynamic("number", type, CONSTANT, 7));
                code.visitMethodInsn(INVOKESTATIC, "java/lang/String", "valueOf", "(" + type + ")Ljava/lang/String;", false);
            });
        }
        twice("missing class", code -> code.visitLdcInsn(Type.getMethodType("(LMissing;)V")));
        twice("missing method", code -> code.visitLdcInsn(new Handle(H_INVOKESTATIC, "java/lang/Math", "absent", "()V", false)));
        twice("constructor", code -> code.visitLdcInsn(new Handle(H_NEWINVOKESPECIAL, "java/util/ArrayList", "<init>", "(I)V", false)));
    }
}
