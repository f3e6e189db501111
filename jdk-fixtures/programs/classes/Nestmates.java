package classes;

import static org.objectweb.asm.Opcodes.*;
import static support.Show.attempt;
import static support.Show.show;

import java.util.List;
import support.Assembler;

public class Nestmates {
    private String who() {
        return "outer";
    }

    static class Inner extends Nestmates {
        private Inner() {}

        private String who() {
            return "inner";
        }
    }

    interface Contract {
        private String who() {
            return "interface";
        }
    }

    public static void main(String[] args) throws Exception {
        Nestmates outer = new Inner();
        Contract contract = new Contract() {};
        show("private methods do not override", outer.who(), new Inner().who(), contract.who());
        show("nest", Inner.class.getNestHost(), Inner.class.getNestMembers(), int[].class.getNestHost(), Inner.class.isNestmateOf(Contract.class));
        for (int version : new int[] {V10, V11}) {
            Assembler loader = new Assembler("nest", version, null);
            Assembler.Draft host = loader.open("p/Host", Assembler.OBJECT).who(ACC_PRIVATE | ACC_STATIC);
            List.of("p/Member", "q/Elsewhere").forEach(host.writer::visitNestMember);
            for (String name : List.of("p/Member", "p/Pretender", "q/Elsewhere", "p/Orphan")) {
                Assembler.Draft member = loader.open(name, Assembler.OBJECT);
                member.writer.visitNestHost(name.equals("p/Orphan") ? "p/Missing" : "p/Host");
                member.runs(code -> code.visitMethodInsn(INVOKESTATIC, "p/Host", "who", "()Ljava/lang/String;", false));
                attempt(name, () -> loader.call(name));
                show("  host", loader.loadClass(name.replace('/', '.')).getNestHost());
            }
            show("members", (Object) loader.loadClass("p.Host").getNestMembers());
        }
    }
}
