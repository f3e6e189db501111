// stress: -XX:GCStressInterval=1000
package invoke;

import static support.Show.attempt;
import static support.Show.check;
import static support.Show.show;

import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup.ClassOption;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.concurrent.Callable;

public class HiddenClasses {
    private static int secret = 41;

    static class Template implements Callable<Object> {
        static int calls;
        final int fixed = calls;

        @Override
        public Object call() throws Exception {
            Object data = MethodHandles.classData(MethodHandles.lookup(), "_", Object.class);
            return Arrays.asList(++calls, data, new Throwable().getStackTrace()[0].getMethodName(), Template.class.isHidden(), secret + 1);
        }
    }

    /** As a hidden class it is not the class that its field's descriptor names. */
    static class Selfish {
        Selfish self = this;
    }

    static byte[] bytesOf(String name) throws Exception {
        try (InputStream in = HiddenClasses.class.getResourceAsStream("HiddenClasses$" + name + ".class")) {
            return in.readAllBytes();
        }
    }

    static Object use(MethodHandles.Lookup hidden) throws Throwable {
        return ((Callable<?>) hidden.findConstructor(hidden.lookupClass(), MethodType.methodType(void.class)).invoke()).call();
    }

    public static void main(String[] args) throws Throwable {
        byte[] bytes = bytesOf("Template");
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandles.Lookup mate = lookup.defineHiddenClass(bytes, true, ClassOption.NESTMATE);
        Class<?> type = mate.lookupClass();
        show("class", type.isHidden(), type.getName().replaceAll("0x\\p{XDigit}+", ""), type.getCanonicalName(), type.getNestHost());
        show("array", type.arrayType().getName().replaceAll("0x\\p{XDigit}+", ""), type.descriptorString().replaceAll("0x\\p{XDigit}+", ""));
        show("calls", use(mate), use(mate), Template.calls);
        try {
            show("outer class", type.getDeclaringClass());
        } catch (IncompatibleClassChangeError e) {
            show("outer class", e.getClass(), type.getModifiers());
        }
        attempt("by name", () -> Class.forName(type.getName()));
        show("class data", use(lookup.defineHiddenClassWithClassData(bytes, "data", false, ClassOption.NESTMATE, ClassOption.STRONG)));
        MethodHandles.Lookup stranger = lookup.defineHiddenClass(bytes, true);
        show("own nest", stranger.lookupClass().getNestHost() == stranger.lookupClass());
        attempt("no private access", () -> use(stranger));
        Field fixed = type.getDeclaredField("fixed");
        fixed.setAccessible(true);
        check("final field", () -> fixed.set(type.getDeclaredConstructor().newInstance(), 1));
        try {
            show("own name in a descriptor", lookup.defineHiddenClass(bytesOf("Selfish"), true) != null);
        } catch (VerifyError e) {
            show("own name in a descriptor", e.getClass());
        }
    }
}
