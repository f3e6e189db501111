// stress: -XX:GCStressInterval=100
package reflection;

import static support.Show.attempt;
import static support.Show.check;
import static support.Show.show;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import sun.misc.Unsafe;
import support.Unsafes;

@SuppressWarnings({"deprecation", "removal"})
public class UnsafeAccess {
    static class Parent { byte first; long second; }

    static class Mixed extends Parent {
        static long shared = 5;
        boolean flag = true;
        Object reference;
        short small;
        double wide;
        int number = 3;
        char letter;
    }

    public static void main(String[] args) throws Exception {
        Unsafe unsafe = Unsafes.get();
        Map<String, Long> offsets = new TreeMap<>();
        for (Class<?> type : List.of(Parent.class, Mixed.class, String.class, HashMap.class)) {
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    offsets.put(field.getName(), unsafe.objectFieldOffset(field));
                }
            }
        }
        show("offsets", offsets);
        for (Class<?> type : List.of(byte[].class, char[].class, long[].class, Object[].class)) {
            show(type.getName(), unsafe.arrayBaseOffset(type), unsafe.arrayIndexScale(type));
        }
        Mixed mixed = (Mixed) unsafe.allocateInstance(Mixed.class);
        show("no constructor", mixed.flag, mixed.number);
        long number = offsets.get("number");
        long reference = offsets.get("reference");
        show("int", unsafe.compareAndSwapInt(mixed, number, 1, 2), unsafe.compareAndSwapInt(mixed, number, 0, 2), unsafe.getAndAddInt(mixed, number, 5));
        unsafe.putDoubleVolatile(mixed, offsets.get("wide"), -0.0);
        unsafe.putChar(mixed, offsets.get("letter"), 'x');
        System.gc();
        // The holder is old by now, so this store must reach the card table.
        show("swap", unsafe.compareAndSwapObject(mixed, reference, null, new int[] {42}));
        for (int i = 0; i < 200; i++) {
            mixed.second += new byte[500_000].length;
        }
        show("fields", mixed.number, mixed.wide, mixed.letter, mixed.second, unsafe.getAndSetObject(mixed, reference, "next"), mixed.reference);
        Field shared = Mixed.class.getDeclaredField("shared");
        show("static", unsafe.getAndAddLong(unsafe.staticFieldBase(shared), unsafe.staticFieldOffset(shared), 2), Mixed.shared);
        long address = unsafe.allocateMemory(16);
        unsafe.setMemory(address, 16, (byte) 0x11);
        unsafe.putLong(address + 3, 0x0102030405060708L);
        address = unsafe.reallocateMemory(address, 1 << 20);
        byte[] bytes = new byte[16];
        unsafe.copyMemory(null, address, bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET, 16);
        show("memory", bytes, unsafe.getShort(address + 4), unsafe.getInt(bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET + 1L));
        unsafe.freeMemory(address);
        unsafe.fullFence();
        show("sizes", unsafe.addressSize(), unsafe.pageSize());
        attempt("abstract", () -> unsafe.allocateInstance(Number.class));
        attempt("negative size", () -> unsafe.allocateMemory(-1));
        check("throw", () -> unsafe.throwException(new IOException("unchecked")));
    }
}
