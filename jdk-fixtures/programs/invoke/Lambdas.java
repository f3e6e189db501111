// stress: -XX:GCStressInterval=1000
package invoke;

import static support.Show.show;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntSupplier;
import java.util.function.Supplier;

public class Lambdas {
    interface Marker {}
    interface Widening { double apply(byte value); }
    interface General<T> { T make(); }
    interface Specific { String make(); }
    interface Bridged extends General<String>, Specific {}

    private final String name = "outer";

    Supplier<String> bound(long wide, double real, char letter) {
        return () -> name + wide + real + letter + super.equals(this);
    }

    static Runnable stateless() {
        return () -> {};
    }

    public static void main(String[] args) throws Exception {
        show("captures", new Lambdas().bound(1L << 40, -0.0, 'x').get());
        Function<String, StringBuilder> constructor = StringBuilder::new;
        IntFunction<long[][]> array = long[][]::new;
        BiFunction<String, Integer, Character> unbound = String::charAt;
        Widening widening = Math::sqrt;
        show("references", constructor.apply("ab").reverse(), array.apply(2), unbound.apply("abc", 1), widening.apply((byte) 16));
        Bridged bridged = () -> "bridged";
        General<String> general = bridged;
        Runnable marked = (Runnable & Marker) () -> {};
        show("bridges", general.make(), bridged.make(), marked instanceof Marker);
        Class<?> type = stateless().getClass();
        show("class", stateless() == stateless(), type.isHidden(), type.isSynthetic(), type.getNestHost(), type.getCanonicalName());
        Function<Integer, Function<Integer, IntSupplier>> curried = a -> b -> () -> a * b;
        show("curried", curried.apply(6).apply(7).getAsInt());
        Object nothing = null;
        show("concatenation", "\1" + (byte) 1 + 'c' + 2L + 3.5f + nothing + true + "\2" + args.length + List.of(1) + ("\u676f" + args.length).length());
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        int captured = args.length + 4;
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject((IntSupplier & Serializable) () -> captured * 2);
        }
        show("serialised", ((IntSupplier) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).getAsInt());
    }
}
