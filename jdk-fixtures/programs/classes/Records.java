// stress: -XX:GCStressInterval=1000
package classes;

import static support.Show.attempt;
import static support.Show.check;
import static support.Show.show;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Field;
import java.lang.reflect.RecordComponent;
import java.util.List;

public class Records {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Unit { String value(); }

    record Empty() {}

    record Cup<T>(@Unit("ml") int size, double heat, List<T> notes, char grade, boolean full, long serial) implements Serializable {
        Cup {
            if (size < 0) {
                throw new IllegalArgumentException("size");
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Cup<String> cup = new Cup<>(150, Double.NaN, List.of("plum"), 'A', true, 1L << 40);
        show("methods", cup, cup.hashCode(), cup.equals(new Cup<>(150, Double.NaN, List.of("plum"), 'A', true, 1L << 40)), cup.equals(null));
        show("empty", new Empty(), new Empty().hashCode(), Empty.class.getRecordComponents(), String.class.getRecordComponents());
        show("is a record", Cup.class.isRecord(), Record.class.isRecord(), Cup[].class.isRecord());
        for (RecordComponent component : Cup.class.getRecordComponents()) {
            show(component.getName(), component.getGenericType(), component.getGenericSignature(), component.getAnnotations(), component.getAccessor().invoke(cup));
        }
        show("parameters", (Object) Cup.class.getDeclaredConstructors()[0].getParameters());
        attempt("checked", () -> new Cup<>(-1, 0, null, ' ', false, 0));
        Field size = Cup.class.getDeclaredField("size");
        size.setAccessible(true);
        check("trusted final", () -> size.setInt(cup, 1));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(cup);
        }
        show("serialised", new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject());
    }
}
