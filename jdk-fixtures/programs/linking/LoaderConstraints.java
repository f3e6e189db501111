package linking;

import static org.objectweb.asm.Opcodes.*;
import static support.Assembler.OBJECT;
import static support.Show.attempt;

import java.util.function.Consumer;
import org.objectweb.asm.MethodVisitor;
import support.Assembler;

/** JVMS 5.3.4: two loaders that share a signature must mean the same class by each name in it. */
public class LoaderConstraints {
    static void scenario(String label, boolean loadFirst, Consumer<Assembler> defineUser) throws Exception {
        Assembler parent = new Assembler("parent", V17, null);
        parent.open("Shared", OBJECT);
        Consumer<MethodVisitor> returnNull = code -> {
            code.visitInsn(ACONST_NULL);
            code.visitInsn(ARETURN);
        };
        parent.open("Library", OBJECT).field(ACC_PUBLIC | ACC_STATIC, "field", "LShared;")
            .method(ACC_PUBLIC | ACC_STATIC, "make", "()LShared;", returnNull).method(ACC_PUBLIC, "get", "()LShared;", returnNull);
        parent.contract("Contract").method(ACC_PUBLIC | ACC_ABSTRACT, "get", "()LShared;", null);
        Assembler child = new Assembler("child", V17, parent);
        child.open("Shared", OBJECT);
        child.open("Overrider", "Library").method(ACC_PUBLIC, "get", "()LShared;", returnNull);
        child.open("Implementer", OBJECT, "Contract").method(ACC_PUBLIC, "get", "()LShared;", returnNull);
        defineUser.accept(child);
        parent.loadClass("Shared");
        if (loadFirst) {
            child.loadClass("Shared");
        }
        attempt(label, () -> child.call("User") == null);
        attempt("  then loading", () -> Class.forName("Shared", false, child).getClassLoader().getName());
    }

    static Consumer<Assembler> user(Consumer<MethodVisitor> body) {
        return loader -> loader.open("User", OBJECT).runs(body);
    }

    public static void main(String[] args) throws Exception {
        for (boolean loadFirst : new boolean[] {true, false}) {
            scenario("method", loadFirst, user(code -> code.visitMethodInsn(INVOKESTATIC, "Library", "make", "()LShared;", false)));
            scenario("field", loadFirst, user(code -> code.visitFieldInsn(GETSTATIC, "Library", "field", "LShared;")));
            scenario("override", loadFirst, user(code -> Assembler.instantiate(code, "Overrider")));
            scenario("interface", loadFirst, user(code -> Assembler.instantiate(code, "Implementer")));
        }
    }
}
