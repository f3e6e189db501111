// flags: --add-opens=java.base/jdk.internal.misc=ALL-UNNAMED --add-opens=java.base/jdk.internal.perf=ALL-UNNAMED --add-opens=java.base/jdk.internal.jimage=ALL-UNNAMED
package library;

import static org.objectweb.asm.Opcodes.*;
import static support.Assembler.OBJECT;
import static support.Show.attempt;
import static support.Show.show;

import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import support.Assembler;

/** Small promises that the class library and its tools take from the VM. */
public class Internals {
    record Box<T>(T content) {}

    static Method method(String type, String name) throws ClassNotFoundException {
        for (Method method : Class.forName(type).getDeclaredMethods()) {
            if (method.getName().equals(name) && (!name.equals("attach") || method.getParameterTypes()[0] == int.class)) {
                method.setAccessible(true);
                return method;
            }
        }
        throw new AssertionError(name);
    }

    public static void main(String[] args) throws Exception {
        Object perf = method("jdk.internal.perf.Perf", "getPerf").invoke(null);
        Method attach = method("jdk.internal.perf.Perf", "attach");
        int process = Integer.parseInt(new java.io.File("/proc/self").getCanonicalFile().getName());
        Object counters = attach.getParameterCount() == 1 ? attach.invoke(perf, process) : attach.invoke(perf, process, "r");
        show("own counters at once", ((ByteBuffer) counters).getInt(0));

        Method image = method("jdk.internal.jimage.NativeImageBuffer", "getNativeMap");
        show("image", ((ByteBuffer) image.invoke(null, System.getProperty("java.home") + "/lib/modules")).getInt(0));

        long now = System.currentTimeMillis() / 1000;
        Method adjustment = method("jdk.internal.misc.VM", "getNanoTimeAdjustment");
        Object answer = adjustment.invoke(null, now + (1L << 32));
        show("too far ahead", answer.equals(-1L) || System.currentTimeMillis() / 1000 != now);

        show("interned signature", Box.class.getRecordComponents()[0].getGenericSignature() == "TT;");

        for (String host : new String[] {"[I", "[LUser;"}) {
            Assembler loader = new Assembler();
            loader.open("Member", OBJECT).who(ACC_PRIVATE | ACC_STATIC).writer.visitNestHost(host);
            attempt("array as nest host", () -> loader.run("User", code -> code.visitMethodInsn(INVOKESTATIC, "Member", "who", "()Ljava/lang/String;", false)));
        }
    }
}
