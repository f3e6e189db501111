import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** A class loader that defines classes made on the spot, or its own copies of the experiments' classes. */
class Forge extends ClassLoader {
    private static final int STATIC = 8;

    Class<?> define(byte[] file) {
        return defineClass(null, file, 0, file.length);
    }

    Class<?> defineEmpty(int number) {
        return define(classFile("C".concat(Integer.toString(number)), "java/lang/Object", List.of(), false, 0));
    }

    Class<?> defineCopy(String name) throws IOException {
        try (InputStream file = Forge.class.getResourceAsStream(name.concat(".class"))) {
            return define(file.readAllBytes());
        }
    }

    /** A class without methods. Its fields have the given descriptors and are named f0, f1 and so on. */
    static byte[] classFile(String name, String parent, List<String> fields, boolean areStatic, int constants) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeInt(0xCAFEBABE);
            shorts(out, 0, 52, 5 + 2 * fields.size() + constants);
            text(out, name);
            text(out, parent);
            for (int index = 1; index <= 2; index++) {
                out.writeByte(7);
                out.writeShort(index);
            }
            for (int i = 0; i < fields.size(); i++) {
                text(out, "f".concat(Integer.toString(i)));
                text(out, fields.get(i));
            }
            for (int i = 0; i < constants; i++) {
                out.writeByte(3);
                out.writeInt(i);
            }
            shorts(out, 0x21, 3, 4, 0, fields.size());
            for (int i = 0; i < fields.size(); i++) {
                shorts(out, areStatic ? STATIC : 0, 5 + 2 * i, 6 + 2 * i, 0);
            }
            shorts(out, 0, 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    private static void text(DataOutputStream out, String text) throws IOException {
        out.writeByte(1);
        out.writeUTF(text);
    }

    private static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }
}
