// stress: -XX:GCStressInterval=500
package reflection;

import static support.Show.attempt;
import static support.Show.check;
import static support.Show.show;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;

public class Proxies {
    public interface Service {
        long compute(int a, double b, char c, String... rest);

        void fail(Throwable thrown) throws IOException;

        default String greet() {
            return "default " + compute(1, 2, 'x');
        }
    }

    interface Hidden {
        int number();
    }

    static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(Proxies.class.getClassLoader(), new Class<?>[] {type, Cloneable.class}, handler));
    }

    public static void main(String[] args) {
        Service service = proxy(Service.class, (self, method, arguments) -> switch (method.getName()) {
            case "compute" -> (long) Arrays.deepToString(arguments).hashCode();
            case "fail" -> throw (Throwable) arguments[0];
            case "toString" -> method.toString();
            default -> InvocationHandler.invokeDefault(self, method, arguments);
        });
        show("calls", service.compute(1, 2.5, 'c', "a", "b"), service.greet(), service);
        for (Throwable thrown : List.of(new IOException("declared"), new Exception("undeclared"), new Error("unchecked"))) {
            check("throws", () -> service.fail(thrown));
        }
        Class<?> type = service.getClass();
        show("class", Proxy.isProxyClass(type), type.getSuperclass(), type.getInterfaces(), type.getModule().isNamed());
        show("package-private", proxy(Hidden.class, (self, method, arguments) -> 7).getClass().getPackageName());
        attempt("wrong result", () -> proxy(Hidden.class, (self, method, arguments) -> "text").number());
        attempt("not an interface", () -> proxy(String.class, (self, method, arguments) -> null));
        Runnable boot = (Runnable) Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (self, method, arguments) -> null);
        check("boot loader", boot::run);
    }
}
