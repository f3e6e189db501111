package library;

import static support.Show.attempt;
import static support.Show.show;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Externalizable;
import java.io.IOException;
import java.io.ObjectInput;
import java.io.ObjectInputStream;
import java.io.ObjectOutput;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

@SuppressWarnings("serial")
public class Serialization {
    static class Plain {
        int rebuilt = 7;
    }

    /** Its stream identifier is computed, from its members and its static initialiser. */
    static class Node extends Plain implements Serializable {
        static final Object SINGLETON = new Object();
        final long id;
        transient int derived;
        Node next;
        Object payload;

        Node(long id, Object payload) {
            this.id = id;
            this.payload = payload;
            rebuilt = 0;
        }

        private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
            in.defaultReadObject();
            derived = (int) id * 2;
        }
    }

    public static class Outside implements Externalizable {
        float value;

        public Outside() {}

        @Override
        public void writeExternal(ObjectOutput out) throws IOException {
            out.writeFloat(1.5f);
        }

        @Override
        public void readExternal(ObjectInput in) throws IOException {
            value = in.readFloat();
        }

        private Object readResolve() {
            return "resolved " + value;
        }
    }

    static byte[] write(Object object) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(object);
        }
        return bytes.toByteArray();
    }

    static Object read(byte[] bytes) throws Exception {
        return new ObjectInputStream(new ByteArrayInputStream(bytes)).readObject();
    }

    public static void main(String[] args) throws Exception {
        Node first = new Node(1, new Object[] {new double[] {0.1}, new TreeMap<>(Map.of("a", List.of(1))), TimeUnit.DAYS, int.class, new Outside()});
        first.next = new Node(2, LocalDate.of(2020, 2, 2));
        first.next.next = first;
        byte[] bytes = write(first);
        show("stream", bytes.length, Arrays.hashCode(bytes), ObjectStreamClass.lookup(Node.class).getSerialVersionUID());
        Node copy = (Node) read(bytes);
        show("copy", copy.payload, copy.next.payload, copy.next.next == copy, copy.next.derived, copy.rebuilt);
        show("exception", read(write(new IllegalStateException("kept", new Error()))));
        attempt("not serializable", () -> write(new Node(3, new Plain())));
        attempt("cut short", () -> read(Arrays.copyOf(bytes, 60)));
    }
}
