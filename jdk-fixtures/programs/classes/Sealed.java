package classes;

import static org.objectweb.asm.Opcodes.*;
import static support.Assembler.OBJECT;
import static support.Show.attempt;
import static support.Show.show;

import java.util.List;
import support.Assembler;

public class Sealed {
    public sealed interface Shape permits Circle, Open {}
    record Circle() implements Shape {}
    static non-sealed class Open implements Shape {}
    enum Operation { NEGATE { @Override public String toString() { return "-"; } } }

    // The JDK's copy of ASM predates sealed classes, and marks its support for them so.
    public static void main(String[] args) throws Exception {
        for (Class<?> type : List.of(Shape.class, Circle.class, Open.class, Operation.class, Shape[].class, int.class)) {
            show(type.getName(), type.isSealed(), type.getPermittedSubclasses());
        }
        Assembler loader = new Assembler();
        for (Assembler.Draft sealed : List.of(loader.open("p/Parent", OBJECT), loader.contract("p/Contract"))) {
            List.of("p/Permitted", "q/Public", "q/Internal", "p/Missing", "p/Foreign").forEach(sealed.writer::visitPermittedSubclass);
        }
        loader.open("p/Permitted", "p/Parent", "p/Contract");
        loader.open("p/Intruder", "p/Parent");
        loader.open("p/Implementer", OBJECT, "p/Contract");
        loader.open("q/Public", "p/Parent");
        loader.type(ACC_SUPER, "q/Internal", "p/Parent");
        for (String name : List.of("p.Permitted", "p.Intruder", "p.Implementer", "q.Public", "q.Internal")) {
            attempt(name, () -> loader.loadClass(name));
        }
        show("those that load", (Object) loader.loadClass("p.Parent").getPermittedSubclasses());
        Assembler other = new Assembler("other", V17, loader);
        other.open("p/Foreign", "p/Parent");
        attempt("another module", () -> other.loadClass("p.Foreign"));
    }
}
