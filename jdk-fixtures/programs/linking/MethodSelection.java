package linking;

import static org.objectweb.asm.Opcodes.*;
import static support.Assembler.OBJECT;
import static support.Show.attempt;

import java.util.List;
import support.Assembler;

/** JVMS 5.4.5 and 5.4.6: overriding across packages, and the choice among default methods. */
public class MethodSelection {
    static final int[] ACCESS = {ACC_PUBLIC, ACC_PROTECTED, 0, ACC_PRIVATE};
    static int callers;

    static void call(Assembler loader, String label, int opcode, String owner, String receiver) {
        attempt(label, () -> loader.run("p/Caller" + callers++, code -> {
            Assembler.instantiate(code, receiver);
            code.visitMethodInsn(opcode, owner, "who", "()Ljava/lang/String;", opcode == INVOKEINTERFACE);
        }));
    }

    public static void main(String[] args) {
        for (int middle : ACCESS) {
            for (int last : ACCESS) {
                for (String names : List.of("p/B q/C", "q/B p/C", "q/B q/C")) {
                    String[] name = names.split(" ");
                    Assembler loader = new Assembler();
                    loader.open("p/A", OBJECT).who(0);
                    loader.open(name[0], "p/A").who(middle);
                    loader.open(name[1], name[0]).who(last);
                    call(loader, names + " " + middle + " " + last, INVOKEVIRTUAL, "p/A", name[1]);
                }
            }
        }

        Assembler loader = new Assembler();
        loader.contract("p/Top").who(ACC_PUBLIC);
        loader.contract("p/Left", "p/Top").who(ACC_PUBLIC);
        loader.contract("p/Right", "p/Top");
        loader.contract("p/Rival").who(ACC_PUBLIC);
        loader.contract("p/Erased", "p/Top").who(ACC_PUBLIC | ACC_ABSTRACT);
        loader.contract("p/Unrelated").who(ACC_PUBLIC | ACC_ABSTRACT);
        loader.contract("p/Static").who(ACC_PUBLIC | ACC_STATIC);
        loader.open("p/Base", OBJECT).who(ACC_PUBLIC);
        loader.open("p/Diamond", OBJECT, "p/Right", "p/Left");
        loader.open("p/Conflict", OBJECT, "p/Top", "p/Rival");
        loader.open("p/Reabstracted", OBJECT, "p/Erased");
        loader.open("p/OneDefault", OBJECT, "p/Unrelated", "p/Static", "p/Top");
        loader.open("p/ClassWins", "p/Base", "p/Left");
        for (String receiver : List.of("p/Diamond", "p/Conflict", "p/Reabstracted", "p/OneDefault", "p/ClassWins")) {
            call(loader, receiver + " by interface", INVOKEINTERFACE, "p/Top", receiver);
            call(loader, receiver + " by class", INVOKEVIRTUAL, receiver, receiver);
        }

        loader.open("p/Middle", "p/Base").who(ACC_PUBLIC);
        loader.open("p/Skipper", "p/Middle").runs(code -> {
            Assembler.instantiate(code, "p/Skipper");
            code.visitMethodInsn(INVOKESPECIAL, "p/Base", "who", "()Ljava/lang/String;", false);
        });
        attempt("invokespecial starts at the direct superclass", () -> loader.call("p/Skipper"));

        Assembler other = new Assembler("other", V17, loader);
        loader.open("p/Local", OBJECT).who(0);
        other.open("p/Foreign", "p/Local").who(0);
        call(other, "the same package in another loader", INVOKEVIRTUAL, "p/Local", "p/Foreign");
    }
}
