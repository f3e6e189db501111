// compare:
// differs on 21: a new class's members
// differs on 25: interrupted | a new class's members
import java.io.ByteArrayOutputStream;
import java.io.ObjectOutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What warmed-up code allocates, the VM's own part included. */
public class AllocatedBytes {
    record Point(int x, String label) implements java.io.Serializable {}

    static class Finalizable {
        @Override
        @SuppressWarnings("deprecation")
        protected void finalize() {
            zero = 0;
        }
    }

    interface Work {
        Object run() throws Throwable;
    }

    static int zero;
    static int[] none;

    static void measure(String label, Work work) throws Throwable {
        Lab.Action action = () -> {
            try {
                Lab.sink = work.run();
            } catch (RuntimeException | ReflectiveOperationException | LinkageError e) {
                Lab.sink = e;
            }
        };
        for (int i = 0; i < 150; i++) {
            action.run();
        }
        Lab.exact(label, Lab.allocatedBy(action));
    }

    static Object below(int frames, Work work) throws Throwable {
        return frames == 0 ? work.run() : below(frames - 1, work);
    }

    public static int add(int a, int b) {
        return a + b;
    }

    static void exceptions() throws Throwable {
        for (int frames : new int[] {0, 24, 25, 26, 27, 28, 100, 1500}) {
            measure("an exception below " + frames, () -> below(frames, Exception::new));
        }
        measure("division by zero", () -> 1 / zero);
        measure("null pointer", () -> none.length);
        measure("its message", () -> Lab.thrownBy(() -> zero = none[0]).getMessage());
        measure("array index", () -> (new int[1])[zero + 3]);
        measure("negative size", () -> new int[zero - 1]);
        measure("class cast", () -> (String) (Object) new int[0]);
        measure("array store", () -> ((Object[]) new String[1])[0] = 1);
        measure("monitor state", () -> Lab.thrownBy(new Object()::notify));
        measure("arraycopy", () -> Lab.thrownBy(() -> System.arraycopy(new int[1], 0, new int[1], 1, 1)));
        measure("missing class", () -> Class.forName("Absent"));
        measure("reflective failure", () -> Integer.class.getMethod("parseInt", String.class).invoke(null, "x"));
        measure("interrupted", () -> {
            Thread.currentThread().interrupt();
            return Lab.thrownBy(() -> Thread.sleep(1));
        });
        measure("missing file", () -> Lab.thrownBy(() -> new java.io.FileInputStream("absent").close()));
        measure("getStackTrace", () -> new Exception().getStackTrace());
        measure("the thread's trace", () -> Thread.currentThread().getStackTrace());
        measure("printStackTrace", () -> {
            StringWriter text = new StringWriter();
            new Exception().printStackTrace(new PrintWriter(text));
            return text;
        });
        measure("StackWalker", () -> StackWalker.getInstance().walk(frames -> frames.map(Object::toString).toList()));
    }

    static void strings() throws Throwable {
        measure("concatenation", () -> "a" + zero + 'é' + 1.5 + "中");
        measure("builder", () -> new StringBuilder().append("text").append(1L << 40).reverse().toString());
        measure("format", () -> String.format("%5d %s %.2f", 42, "x", 3.14159));
        measure("split", () -> "a, b, c".split(",\\s*"));
        measure("regex", () -> Pattern.compile("(a+)b").matcher("xaab").replaceAll("$1"));
        measure("encoding", () -> new String("é中".getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8));
        measure("intern", () -> new String("known").intern());
        measure("numbers", () -> Double.parseDouble(Double.toString(0.1 + zero)));
    }

    static void reflection() throws Throwable {
        Method add = AllocatedBytes.class.getMethod("add", int.class, int.class);
        MethodType type = MethodType.methodType(int.class, int.class, int.class);
        MethodHandle handle = MethodHandles.lookup().unreflect(add);
        Class<?>[] supplier = {IntSupplier.class};
        ClassLoader loader = AllocatedBytes.class.getClassLoader();
        measure("lambda", () -> (IntSupplier) () -> add.getModifiers());
        measure("invoke", () -> add.invoke(null, 1000, 2000));
        measure("getDeclaredMethods", Point.class::getDeclaredMethods);
        measure("record components", Point.class::getRecordComponents);
        measure("interfaces", ArrayList.class::getInterfaces);
        measure("nested classes", AllocatedBytes.class::getDeclaredClasses);
        measure("nest", AllocatedBytes.class::getNestMembers);
        measure("enclosing method", () -> new Object() {}.getClass().getEnclosingMethod());
        measure("forName", () -> Class.forName("AllocatedBytes"));
        measure("Array", () -> Array.get(Array.newInstance(long.class, 3), 0));
        measure("Array of two dimensions", () -> Array.newInstance(String.class, 2, 3));
        measure("handle", () -> handle.invoke(1000, 2000));
        measure("findStatic", () -> MethodHandles.lookup().findStatic(AllocatedBytes.class, "add", type));
        measure("findGetter", () -> MethodHandles.lookup().findStaticGetter(AllocatedBytes.class, "zero", int.class));
        measure("proxy", () -> ((IntSupplier) Proxy.newProxyInstance(loader, supplier, (p, m, a) -> 1)).getAsInt());
        byte[] file = Forge.classFile("Defined", "java/lang/Object", List.of("I", "Ljava/lang/String;"), false, 0);
        measure("a new class's members", () -> {
            Class<?> defined = new Forge().define(file);
            return List.of(defined.getName(), defined.getDeclaredFields(), defined.getDeclaredMethods());
        });
        measure("parameters", () -> AllocatedBytes.class.getDeclaredConstructor().getParameters());
        measure("permitted subclasses", java.lang.constant.ConstantDesc.class::getPermittedSubclasses);
        measure("signers and domain", () -> new Object[] {Point.class.getSigners(), Point.class.getProtectionDomain()});
        measure("reflected handle", () -> MethodHandles.reflectAs(Method.class, handle));
        measure("VarHandle", () -> MethodHandles.lookup().findStaticVarHandle(AllocatedBytes.class, "zero", int.class));
        measure("bound handle", () -> MethodHandles.insertArguments(handle, 0, 1).invokeWithArguments(2));
        measure("call site", () -> new java.lang.invoke.MutableCallSite(handle).dynamicInvoker().invoke(1, 2));
        measure("record", () -> new Point(1, "p").toString() + new Point(2, "q").hashCode());
    }

    static void library() throws Throwable {
        Map<Integer, String> map = IntStream.range(0, 300).boxed().collect(Collectors.toMap(i -> i, i -> "v" + i));
        measure("TreeMap", () -> new TreeMap<>(map));
        measure("ConcurrentHashMap", () -> new ConcurrentHashMap<>(map));
        measure("streams", () -> map.values().stream().sorted().collect(Collectors.groupingBy(String::length)));
        measure("clone", () -> List.of(new long[9].clone(), new ArrayList<>(map.keySet()).clone()));
        measure("big numbers", () -> new BigDecimal(BigInteger.TEN.pow(80)).divide(BigDecimal.valueOf(8)).toString());
        measure("dates", () -> LocalDate.parse("2024-02-29").plusYears(1).toString());
        measure("references", () -> new WeakReference<>(new Finalizable()));
        measure("direct buffer", () -> ByteBuffer.allocateDirect(64).asIntBuffer());
        measure("files", () -> Files.size(Path.of(System.getProperty("java.home"), "release")));
        measure("threads", () -> new Thread(() -> {}, "unstarted"));
        measure("serialization", () -> {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            new ObjectOutputStream(bytes).writeObject(new ArrayList<>(List.of(new Point(1, "p"), 2.5)));
            return bytes;
        });
    }

    public static void main(String[] args) throws Throwable {
        exceptions();
        strings();
        reflection();
        library();
    }
}
