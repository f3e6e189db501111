import java.lang.reflect.*;
import java.nio.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.ConcurrentSkipListSet;

/** Calls every function of JNI and prints the answers. With an argument, it ends the process from native code. */
public class WholeTable {
    record Type(String name, char code, Object sample) {
        String descriptor() {
            return code == 'L' ? "Ljava/lang/Object;" : "" + code;
        }
    }

    static final List<Type> PRIMITIVES = List.of(new Type("Boolean", 'Z', true), new Type("Byte", 'B', (byte) -2),
            new Type("Char", 'C', '\ufffe'), new Type("Short", 'S', (short) -3), new Type("Int", 'I', -4),
            new Type("Long", 'J', -5L << 40), new Type("Float", 'F', 1.5f), new Type("Double", 'D', -2.25));
    static final Type OBJECT = new Type("Object", 'L', "text");
    static final String EVERY_TYPE = "(ZBCSIJFDLjava/lang/Object;)";
    /** Native memory for strings and elements. */
    static final ByteBuffer MEMORY = ByteBuffer.allocateDirect(1 << 20).order(ByteOrder.nativeOrder());
    static long memoryAddress;

    static void keepsLockPastBlock(Object outer, Object inner) {
        for (int round = 0; round < 3; round++) {
            synchronized (outer) {
                Jni.call('I', "MonitorEnter", inner);
            }
            System.out.println(Thread.holdsLock(outer) + " " + Thread.holdsLock(inner));
            show('I', "MonitorExit", inner);
        }
    }

    static class Base {
        boolean Z; byte B; char C; short S; int I; long J; float F; double D; Object L;
        static boolean sZ; static byte sB; static char sC; static short sS; static int sI; static long sJ;
        static float sF; static double sD; static Object sL;

        Base() {}

        Base(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l) {
            L = List.of(z, b, (int) c, s, i, j, f, d, l);
        }

        boolean echo(boolean value) { return value; }
        byte echo(byte value) { return value; }
        char echo(char value) { return value; }
        short echo(short value) { return value; }
        int echo(int value) { return value; }
        long echo(long value) { return value; }
        float echo(float value) { return value; }
        double echo(double value) { return value; }
        Object echo(Object value) { return value; }
        void echo(String value) { System.out.println("base " + value); }
        static boolean same(boolean value) { return value; }
        static byte same(byte value) { return value; }
        static char same(char value) { return value; }
        static short same(short value) { return value; }
        static int same(int value) { return value; }
        static long same(long value) { return value; }
        static float same(float value) { return value; }
        static double same(double value) { return value; }
        static Object same(Object value) { return value; }
        static void same(String value) { System.out.println("static " + value); }

        @Override public String toString() { return "an object with " + L; }
    }

    static class Derived extends Base {
        @Override int echo(int value) { throw new IllegalStateException("overridden " + value); }
        @Override void echo(String value) { System.out.println("derived " + value); }
    }

    static class Defined {}

    public static void main(String[] args) throws Exception {
        Jni.load();
        memoryAddress = pointer("GetDirectBufferAddress", MEMORY);
        if (args.length > 0) {
            System.out.println(args[0].equals("crash") ? Jni.crash() : Jni.call('V', "FatalError", text("it is over")));
        }
        System.out.println("loaded: " + Jni.isLoaded);
        classes();
        PRIMITIVES.forEach(WholeTable::arrays);
        PRIMITIVES.forEach(WholeTable::fields);
        fields(OBJECT);
        calls();
        objectArrays();
        strings();
        references();
        natives();
        threads();
        List<String> left = new ArrayList<>(Jni.TABLE);
        left.removeIf(name -> Jni.CALLED.contains(name) || name.startsWith("reserved"));
        System.out.println("not called from Java: " + left);
    }

    static void classes() throws Exception {
        show('I', "GetVersion");
        if (Jni.TABLE.contains("IsVirtualThread")) {
            show('Z', "IsVirtualThread", Thread.currentThread());
            show('Z', "IsVirtualThread", Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, new Thread()));
        }
        if (Jni.TABLE.contains("GetStringUTFLengthAsLong")) {
            show('J', "GetStringUTFLengthAsLong", "\u4e2d");
        }
        for (String name : List.of("java/util/Map$Entry", "[[I", "Jni", "java.lang.String", "Absent")) {
            show('L', "FindClass", text(name));
        }
        for (Class<?> type : List.of(Derived.class, Object.class, Runnable.class, int[].class, int.class)) {
            show('L', "GetSuperclass", type);
            show('Z', "IsAssignableFrom", type, Object.class);
            show('Z', "IsInstanceOf", new Derived(), type);
        }
        show('L', "GetObjectClass", "text");
        show('L', "GetModule", String.class);
        show('L', "AllocObject", Derived.class);
        show('L', "AllocObject", Number.class);
        byte[] bytes = Files.readAllBytes(Path.of("WholeTable$Defined.class"));
        show('L', "DefineClass", text("WholeTable$Defined"), new ClassLoader() {}, bytes(bytes), bytes.length);
        show('L', "DefineClass", text("Other"), new ClassLoader() {}, bytes(bytes), bytes.length);
        for (String function : List.of("GetMethodID", "GetStaticMethodID")) {
            show('J', function, Base.class, text("absent"), text("()V"));
        }
        for (String function : List.of("GetFieldID", "GetStaticFieldID")) {
            show('J', function, Base.class, text("absent"), text("I"));
        }
        show('L', "ToReflectedMethod", Base.class, pointer("FromReflectedMethod", Base.class.getDeclaredConstructor()), false);
        show('L', "ToReflectedField", Base.class, pointer("FromReflectedField", Base.class.getDeclaredField("sJ")), true);
        show('I', "ThrowNew", java.io.IOException.class, text("from native code"));
    }

    static void fields(Type type) {
        Base object = new Derived();
        long field = pointer("GetFieldID", Derived.class, text("" + type.code), text(type.descriptor()));
        Jni.call('V', "Set" + type.name + "Field", object, field, type.sample);
        show(type.code, "Get" + type.name + "Field", object, field);
        field = pointer("GetStaticFieldID", Derived.class, text("s" + type.code), text(type.descriptor()));
        Jni.call('V', "SetStatic" + type.name + "Field", Derived.class, field, type.sample);
        show(type.code, "GetStatic" + type.name + "Field", Base.class, field);
    }

    static void calls() {
        List<Type> types = new ArrayList<>(PRIMITIVES);
        types.add(OBJECT);
        Object[] samples = types.stream().map(Type::sample).toArray();
        inEachForm('L', "NewObject", List.of(Base.class, pointer("GetMethodID", Base.class, text("<init>"), text(EVERY_TYPE + "V"))), samples);
        types.add(new Type("Void", 'V', "text"));
        for (Type type : types) {
            long descriptor = text("(" + (type.code == 'V' ? "Ljava/lang/String;" : type.descriptor()) + ")" + type.descriptor());
            long echo = pointer("GetMethodID", Base.class, text("echo"), descriptor);
            long same = pointer("GetStaticMethodID", Derived.class, text("same"), descriptor);
            inEachForm(type.code, "Call" + type.name + "Method", List.of(new Derived(), echo), type.sample);
            inEachForm(type.code, "CallNonvirtual" + type.name + "Method", List.of(new Derived(), Base.class, echo), type.sample);
            inEachForm(type.code, "CallStatic" + type.name + "Method", List.of(Base.class, same), type.sample);
        }
        show('I', "CallIntMethod", List.of(1, 2), pointer("GetMethodID", Collection.class, text("size"), text("()I")));
    }

    static void inEachForm(char type, String function, List<Object> fixed, Object... arguments) {
        for (String form : List.of("", "A", "V")) {
            List<Object> all = new ArrayList<>(fixed);
            if (!form.isEmpty()) {
                all.add(Jni.Rest.valueOf(form));
            }
            all.addAll(List.of(arguments));
            show(type, function + form, all.toArray());
        }
    }

    static void arrays(Type type) {
        Object array = Jni.call('L', "New" + type.name + "Array", 3);
        Array.set(array, 0, type.sample);
        long room = bytes(new byte[24]);
        Jni.call('V', "Get" + type.name + "ArrayRegion", array, 0, 2, room);
        Jni.call('V', "Set" + type.name + "ArrayRegion", array, 1, 2, room);
        show('V', "Get" + type.name + "ArrayRegion", array, 2, 2, room);
        show('V', "Set" + type.name + "ArrayRegion", array, 0, -1, room);
        long elements = pointer("Get" + type.name + "ArrayElements", array, 0);
        // Abort and commit, each after a change on the Java side.
        Array.set(array, 2, type.sample);
        Jni.call('V', "Release" + type.name + "ArrayElements", array, elements, 1);
        System.out.println(Arrays.deepToString(new Object[] {array}).replace('\ufffe', '?').replace('\0', '0'));
        Array.set(array, 2, type.sample);
        Jni.call('V', "Release" + type.name + "ArrayElements", array, elements, 2);
        System.out.println(Array.get(array, 2).equals(type.sample));
        show('L', "New" + type.name + "Array", -1);
    }

    static void objectArrays() {
        Object array = Jni.call('L', "NewObjectArray", 2, String.class, "first");
        show('V', "SetObjectArrayElement", array, 1, "second");
        show('V', "SetObjectArrayElement", array, 1, new Base());
        show('I', "GetArrayLength", array);
        for (int index = 0; index < 3; index++) {
            show('L', "GetObjectArrayElement", array, index);
        }
        show('J', "GetDirectBufferCapacity", Jni.call('L', "NewDirectByteBuffer", memoryAddress, 16));
        show('J', "GetDirectBufferCapacity", ByteBuffer.allocate(1));
    }

    static void strings() {
        for (String text : List.of("plain", "\u00e9\0\u4e2d\ud83d\ude00\ud800")) {
            long characters = pointer("GetStringChars", text, 0);
            long bytes = pointer("GetStringUTFChars", text, 0);
            System.out.println(text.equals(Jni.call('L', "NewString", characters, Jni.call('I', "GetStringLength", text))));
            System.out.println(text.equals(Jni.call('L', "NewStringUTF", bytes)));
            Jni.call('V', "ReleaseStringChars", text, characters);
            Jni.call('V', "ReleaseStringUTFChars", text, bytes);
            show('I', "GetStringUTFLength", text);
            for (String function : List.of("GetStringRegion", "GetStringUTFRegion")) {
                byte[] region = new byte[12];
                long room = bytes(region);
                Jni.call('V', function, text, 1, 3, room);
                MEMORY.get((int) (room - memoryAddress), region);
                System.out.println(Arrays.toString(region));
                show('V', function, text, 4, 9, room);
            }
        }
    }

    static void references() {
        long strong = pointer("NewGlobalRef", new Base());
        long weak = pointer("NewWeakGlobalRef", strong);
        System.gc();
        show('I', "GetObjectRefType", strong);
        show('I', "GetObjectRefType", weak);
        show('L', "NewLocalRef", weak);
        Jni.call('V', "DeleteGlobalRef", strong);
        System.gc();
        show('Z', "IsSameObject", weak, null);
        Jni.call('V', "DeleteWeakGlobalRef", weak);

        Object lock = new Object();
        show('I', "MonitorEnter", lock);
        System.out.println(Thread.holdsLock(lock));
        show('I', "MonitorExit", lock);
        show('I', "MonitorExit", lock);
        keepsLockPastBlock(new Object(), lock);

        int[] numbers = new int[1];
        System.out.println(Arrays.toString(Jni.inSequence(numbers, "\u4e2d", new Exception("described"))) + numbers[0]);
    }

    static void natives() {
        for (String name : List.of("registered", "absent", "collect")) {
            ByteBuffer entry = ByteBuffer.allocate(24).order(ByteOrder.nativeOrder());
            entry.putLong(text(name)).putLong(text(name.equals("collect") ? "()V" : "(I)I")).putLong(Jni.addressOfTwice());
            show('I', "RegisterNatives", Jni.class, bytes(entry.array()), 1);
        }
        System.out.println(Jni.registered(21));
        show('I', "UnregisterNatives", Jni.class);
        try {
            Jni.registered(21);
        } catch (UnsatisfiedLinkError e) {
            System.out.println(e);
        }
        double sum = 0;
        for (int i = 0; i < 20_000; i++) {
            sum += new Jni.Inner().sum_\u4e2d((byte) -1, '\uffff', (short) -2, i, -4, null, true, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
        }
        System.out.println(sum);
    }

    static void threads() {
        Set<String> seen = new ConcurrentSkipListSet<>();
        Runnable task = () -> {
            Thread thread = Thread.currentThread();
            System.gc();
            seen.add(thread.getName() + " " + thread.getThreadGroup().getName() + " " + thread.isDaemon());
        };
        System.out.println(Jni.onNativeThreads(task, 8, false) + " " + Jni.onNativeThreads(task, 8, true) + " " + seen);
    }

    static void show(char type, String function, Object... arguments) {
        Object answer;
        try {
            answer = Jni.call(type, function, arguments);
        } catch (Exception | LinkageError thrown) {
            answer = thrown;
        }
        System.out.println(function + ": " + (answer instanceof Character letter ? (Object) (int) letter : answer));
    }

    static long pointer(String function, Object... arguments) {
        return (Long) Jni.call('J', function, arguments);
    }

    static long text(String text) {
        return bytes((text + "\0").getBytes(StandardCharsets.UTF_8));
    }

    static long bytes(byte[] bytes) {
        int start = MEMORY.position() + 7 & -8;
        MEMORY.position(start).put(bytes);
        return memoryAddress + start;
    }
}
