// stress: -XX:GCStressInterval=1000
package invoke;

import static support.Show.attempt;
import static support.Show.check;
import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

public class VarHandles {
    static String shared = "first";
    final int fixed = Integer.parseInt("1");
    boolean flag;
    byte small;
    char letter;
    int number;
    long big;
    float ratio;
    double exact;

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        VarHandles object = new VarHandles();
        Map<String, Object> values = new TreeMap<>(Map.of("flag", true, "small", (byte) 100, "letter", 'a', "number", -7, "big", 1L << 40, "ratio", 1.5f, "exact", -0.0));
        for (Map.Entry<String, Object> entry : values.entrySet()) {
            VarHandle handle = lookup.unreflectVarHandle(VarHandles.class.getDeclaredField(entry.getKey()));
            Object value = entry.getValue();
            show(entry.getKey(), handle.compareAndSet(object, value, value), String.valueOf(handle.getAndSet(object, value)).trim(),
                handle.compareAndExchange(object, value, value), handle.getAcquire(object));
            attempt("  add", () -> List.of(handle.getAndAdd(object, value), handle.getVolatile(object).hashCode()));
            attempt("  xor", () -> List.of(handle.getAndBitwiseXor(object, value).hashCode(), handle.getOpaque(object).hashCode()));
        }
        VarHandle global = lookup.findStaticVarHandle(VarHandles.class, "shared", String.class);
        show("static", global.compareAndSet("first", "second"), global.toMethodHandle(VarHandle.AccessMode.GET).invoke());
        check("wrong type", () -> global.set(1));
        check("exact", () -> global.withInvokeExactBehavior().set((Object) "third"));
        check("final", () -> lookup.findVarHandle(VarHandles.class, "fixed", int.class).set(object, 2));
        VarHandle element = MethodHandles.arrayElementVarHandle(Object[].class);
        check("array store", () -> element.setRelease(new String[1], 0, 1));
        attempt("array bounds", () -> element.getVolatile(new Object[1], 1));
        byte[] bytes = new byte[16];
        VarHandle view = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
        view.set(bytes, 3, 0x0102030405060708L);
        attempt("atomic view", () -> view.getAndAdd(bytes, 8, 1L));
        show("view", bytes);
        attempt("misaligned", () -> view.getVolatile(bytes, 1));
        ByteBuffer direct = ByteBuffer.allocateDirect(8);
        show("buffer", MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN).compareAndSet(direct, 4, 0, 258), direct.getLong(0));
    }
}
