package cupping.driver;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.management.ClassLoadingMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs the memory generator's steps, and prints only figures that must be exactly Serial's, or any collector's.
 *
 * <p>Usage: {@code Workload CLASSES STEP...}. The classes are {@code generated.C0} and so on. A step is
 * a name and three numbers, as in {@code chain:2:100:7}; the first number picks one of the roots.
 */
public final class Workload {
    private static final Class<?>[] ELEMENTS = {
        byte.class, char.class, int.class, long.class, Object.class, boolean.class, short.class, double.class
    };
    private static final int GARBAGE_BYTES = 4096;
    private static final int SLACK_BYTES = 1 << 20;
    private static Object garbage;

    private final List<Supplier<?>> classes = new ArrayList<>();
    private final Object[] roots = new Object[8];
    private final Graph graph = new Graph();
    private final List<Reference<Object>> references = new ArrayList<>();
    private final ReferenceQueue<Object> queue = new ReferenceQueue<>();
    private final MemoryPoolMXBean eden = pool("Eden Space");
    private final MemoryPoolMXBean survivor = pool("Survivor Space");
    private final MemoryPoolMXBean tenured = pool("Tenured Gen");
    private final GarbageCollectorMXBean youngCollector = collector("Copy");
    private final GarbageCollectorMXBean fullCollector = collector("MarkSweepCompact");
    private final StringBuilder line = new StringBuilder();

    private Workload(int count) throws ReflectiveOperationException {
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        for (int i = 0; i < count; i++) {
            classes.add((Supplier<?>) loader.loadClass("generated.C" + i).getConstructor().newInstance());
        }
    }

    /** Null under a collector other than Serial, which runs only the steps that do without. */
    private static MemoryPoolMXBean pool(String name) {
        return named(ManagementFactory.getMemoryPoolMXBeans(), MemoryPoolMXBean::getName, name);
    }

    private static GarbageCollectorMXBean collector(String name) {
        return named(ManagementFactory.getGarbageCollectorMXBeans(), GarbageCollectorMXBean::getName, name);
    }

    private static <T> T named(List<T> beans, Function<T, String> nameOf, String name) {
        return beans.stream().filter(bean -> nameOf.apply(bean).equals(name)).findAny().orElse(null);
    }

    public static void main(String[] arguments) throws Exception {
        Workload workload = new Workload(Integer.parseInt(arguments[0]));
        for (int i = 1; i < arguments.length; i++) {
            String[] words = arguments[i].split(":");
            workload.line.append(arguments[i]);
            workload.step(words[0], Integer.parseInt(words[1]), Integer.parseInt(words[2]), Integer.parseInt(words[3]));
            System.out.println(workload.line);
            workload.line.setLength(0);
            garbage = null;
        }
    }

    private void step(String name, int root, int size, int pick) throws Exception {
        switch (name) {
            case "layout": layout(); break;
            case "pools": pools(); break;
            case "chain": chain(root, 1 + size * 4, pick); break;
            case "array": array(root, size * size / 4, pick); break;
            case "link": graph.link(roots[root], size, roots[pick % roots.length]); break;
            case "graft": graph.link(roots[root], size, graph.fill(classes.get(pick % classes.size()).get())); break;
            case "drop": roots[root] = null; break;
            case "refer": refer(root, pick); break;
            case "young": collectYoung(1 + pick % 3); checksum(); break;
            case "full": full(); break;
            case "exhaust": exhaust(); break;
            case "crowd": crowd(500 + size * 16); break;
            case "finalize": show("finalized", Mortal.outlive(size / 8, pick, () -> collectYoung(1))); break;
            case "edens": if (isFixed()) edens(pick % 4); break;
            case "tenure": if (isFixed()) tenure(Math.max(0, pick % 5 - 2)); break;
            case "breathe": breathe(); break;
            case "histogram": histogram(); break;
            case "intern": intern(root, size * 8, 1 + pick % 5); break;
            case "loaders": loaders(root, size / 8, pick); break;
            case "direct": direct(root, size / 16, pick); break;
            case "serial": show("serial", youngCollector != null && tenured != null); break;
            case "bulk": roots[root] = graph.fill(Array.newInstance(ELEMENTS[pick % ELEMENTS.length], size * size * 2)); break;
            case "litter": litter(size); checksum(); break;
            case "collect": collect(); break;
            case "storm": show("threads", Storm.rage(1 + root, 200 + size * 160, 4000 + size * 2000, pick)); break;
            case "squall": show("threads", Storm.rage(1 + root / 2, 200 + size * 8, 4000 + size * 100, pick)); break;
            default: throw new IllegalArgumentException(name);
        }
    }

    private void show(String name, Object value) {
        line.append(' ').append(name).append('=').append(value);
    }

    private void layout() throws ReflectiveOperationException {
        Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Method offset = instance.getType().getMethod("objectFieldOffset", Field.class);
        for (Supplier<?> maker : classes) {
            line.append("\n ");
            show(maker.getClass().getName(), sizeOfOne(maker));
            for (Field field : Graph.ownFields(maker.getClass())) {
                show(field.getName(), offset.invoke(instance.get(null), field));
            }
        }
    }

    /** The first pass also pays for linking. */
    private static long sizeOfOne(Supplier<?> maker) {
        long size = 0;
        for (int pass = 0; pass < 2; pass++) {
            long first = Meter.allocated();
            long second = Meter.allocated();
            garbage = maker.get();
            size = Meter.allocated() - second - (second - first);
        }
        return size;
    }

    private void pools() {
        for (MemoryPoolMXBean pool : new MemoryPoolMXBean[] {eden, survivor, tenured}) {
            show(pool.getName(), pool.getUsage().getInit() + ".." + pool.getUsage().getMax());
        }
        show("maxMemory", Runtime.getRuntime().maxMemory());
    }

    /** Objects of several classes, of which some hang on each other and the rest are garbage. */
    private void chain(int root, int count, int pick) throws ReflectiveOperationException {
        Object[] kept = new Object[1 + count / 8];
        for (int i = 0; i < count; i++) {
            Object object = graph.fill(classes.get((pick + i % 3) % classes.size()).get());
            graph.link(object, 0, kept[i / 8]);
            kept[i / 8] = object;
        }
        graph.link(kept[0], 0, roots[root]);
        roots[root] = kept;
    }

    private void array(int root, int length, int pick) throws ReflectiveOperationException {
        Class<?> element = ELEMENTS[pick % ELEMENTS.length];
        show("bytes", sizeOfOne(() -> Array.newInstance(element, length)));
        roots[root] = graph.fill(garbage);
    }

    private void refer(int root, int pick) {
        Object referent = roots[root];
        references.add(pick % 3 == 0 ? new WeakReference<>(referent, queue)
                : pick % 3 == 1 ? new SoftReference<>(referent, queue) : new PhantomReference<>(referent, queue));
    }

    private void checksum() throws ReflectiveOperationException {
        show("graph", graph.checksum(roots));
    }

    private void full() throws Exception {
        Meter.settle();
        Set<Integer> enqueued = new TreeSet<>();
        for (Reference<?> reference = queue.poll(); reference != null; reference = queue.poll()) {
            enqueued.add(references.indexOf(reference));
        }
        show("enqueued", enqueued);
        Object[] referents = new Object[references.size()];
        for (int i = 0; i < referents.length; i++) {
            referents[i] = references.get(i).get();
        }
        show("referents", graph.checksum(referents));
        checksum();
    }

    /** Makes garbage, in quarters of a megabyte. */
    private static void litter(int quarters) {
        for (long bytes = (long) quarters << 18; bytes > 0; bytes -= GARBAGE_BYTES) {
            garbage = new byte[GARBAGE_BYTES];
        }
    }

    /** When a dead object's references are cleared is up to the collector. Those of a live one never are. */
    private void collect() throws ReflectiveOperationException {
        List<Reference<Object>> weak = new ArrayList<>();
        for (Object root : roots) {
            weak.add(new WeakReference<>(root));
        }
        System.gc();
        show("alive", alive(weak));
        checksum();
    }

    /** Soft references must be cleared before the error is thrown. */
    private void exhaust() throws Exception {
        try {
            garbage = new byte[(int) tenured.getUsage().getMax()];
        } catch (OutOfMemoryError error) {
            show("error", error.getMessage());
        }
        full();
    }

    /** Fills the heap with a list, so that promotion fails, and sees that each node is still as it was made. */
    private void crowd(int length) throws Exception {
        Object[] last = null;
        int count = 0;
        System.gc();
        try {
            // A collector that has lately promoted little tries a young collection, though little room is left.
            long room = tenured.getUsage().getMax() - tenured.getUsage().getUsed();
            last = new Object[] {new byte[(int) (room - eden.getUsage().getCommitted() / 2)], null, null};
            collectYoung(4);
            for (; ; count++) {
                int[] cargo = new int[length];
                cargo[length - 1] = count;
                last = new Object[] {last, cargo, cargo};
            }
        } catch (OutOfMemoryError full) {
            for (; count > 0 && last[1] == last[2] && ((int[]) last[1])[length - 1] == count - 1; count--) {
                last = (Object[]) last[0];
            }
        }
        last = null;
        show("lost", count);
        full();
    }

    /** When a heap grows, and by how much, depends on the JVM's own objects. */
    private boolean isFixed() {
        return tenured.getUsage().getInit() == tenured.getUsage().getMax();
    }

    private void collectYoung(int times) {
        long target = collections() + times;
        while (collections() < target) {
            garbage = new byte[GARBAGE_BYTES];
        }
    }

    private long collections() {
        return youngCollector.getCollectionCount() + fullCollector.getCollectionCount();
    }

    /** Counts are exact from an empty eden to the middle of one. */
    private void edens(int count) {
        long bytes = eden.getUsage().getMax() * (2 * count + 1) / 2;
        System.gc();
        long young = youngCollector.getCollectionCount();
        long full = fullCollector.getCollectionCount();
        for (; bytes > 0; bytes -= GARBAGE_BYTES) {
            garbage = new byte[GARBAGE_BYTES];
        }
        show("young", youngCollector.getCollectionCount() - young);
        show("full", fullCollector.getCollectionCount() - full);
    }

    /** Which young collection promotes an array of one, three or five quarters of a survivor space. */
    private void tenure(int size) {
        int bytes = (int) survivor.getUsage().getMax() / 4 * (2 * size + 1);
        System.gc();
        // This puts the tenuring threshold back to its maximum.
        collectYoung(1);
        long old = tenured.getUsage().getUsed();
        byte[][] held = {new byte[bytes]};
        int age = 0;
        for (; age < 20 && tenured.getUsage().getUsed() - old < held[0].length; age++) {
            collectYoung(1);
        }
        show("promoted", age);
    }

    /** Sizes are not exact, but full collections keep 40 to 70 percent of the old generation free, if they may. */
    private void breathe() {
        garbage = new byte[(int) tenured.getUsage().getMax() / 3];
        for (int i = 0; i < 6; i++) {
            System.gc();
            MemoryUsage usage = tenured.getUsage();
            long least = Math.min(usage.getMax(), usage.getUsed() * 10 / 6);
            long most = Math.max(usage.getInit(), usage.getUsed() * 10 / 3);
            show("roomy", usage.getCommitted() > least - SLACK_BYTES);
            // It shrinks in steps.
            if (i == 5) {
                show("shrunk", usage.getCommitted() < most + SLACK_BYTES);
            }
            garbage = null;
        }
    }

    /** The second one walks the heap as it is, with its gaps. The first has left no garbage of these classes. */
    private void histogram() throws Exception {
        rows(Meter.command("gcClassHistogram"));
        garbage = classes.get(0).get();
        rows(Meter.command("gcClassHistogram", "-all"));
    }

    private void rows(String histogram) {
        List<String> rows = new ArrayList<>();
        for (String row : histogram.split("\n")) {
            if (row.contains(" generated.")) {
                String[] words = row.trim().split(" +");
                rows.add(words[3] + ":" + words[1] + ":" + words[2]);
            }
        }
        Collections.sort(rows);
        show("rows", rows);
    }

    private void intern(int root, int count, int keepEvery) {
        // The table may hold the same texts from an earlier step, or an earlier case.
        System.gc();
        Object[] kept = new Object[count];
        List<Reference<Object>> all = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            all.add(new WeakReference<>(kept[i] = text(i).intern()));
            kept[i] = i % keepEvery == 0 ? kept[i] : null;
        }
        collectYoung(1);
        System.gc();
        int same = 0;
        for (int i = 0; i < count; i++) {
            same += text(i).intern() == kept[i] ? 1 : 0;
        }
        show("same", same);
        show("alive", alive(all));
        roots[root] = kept;
    }

    private static String text(int number) {
        return (number % 3 == 0 ? "\u676f " : "cup ") + number;
    }

    private static int alive(List<Reference<Object>> references) {
        int alive = 0;
        for (Reference<Object> reference : references) {
            alive += reference.get() != null ? 1 : 0;
        }
        return alive;
    }

    /** A class stays while its loader, its mirror or an array of it is reachable. */
    private void loaders(int root, int count, int pick) throws IOException {
        ClassLoadingMXBean bean = ManagementFactory.getClassLoadingMXBean();
        Object[] kept = new Object[count];
        List<Reference<Object>> all = new ArrayList<>();
        // This loads whatever the loop needs.
        Churned.holder(2, new ArrayList<>());
        System.gc();
        long unloaded = bean.getUnloadedClassCount();
        long loaded = bean.getTotalLoadedClassCount();
        for (int i = 0; i < count; i++) {
            kept[i] = Churned.holder((pick + i) % 5, all);
        }
        show("loaded", bean.getTotalLoadedClassCount() - loaded);
        System.gc();
        show("alive", alive(all));
        show("unloaded", bean.getUnloadedClassCount() - unloaded);
        roots[root] = kept;
    }

    private void direct(int root, int count, int pick) throws Exception {
        Meter.settle();
        long buffers = Meter.directBuffers().getCount();
        long bytes = Meter.directBuffers().getTotalCapacity();
        Object[] kept = new Object[count];
        for (int i = 0; i < count; i++) {
            // A slice keeps the whole buffer.
            kept[i] = ByteBuffer.allocateDirect(8 + pick * i).putLong(0, i).slice();
            kept[i] = (pick + i) % 3 == 0 ? null : kept[i];
        }
        Meter.settle();
        show("buffers", Meter.directBuffers().getCount() - buffers);
        show("bytes", Meter.directBuffers().getTotalCapacity() - bytes);
        roots[root] = kept;
    }

    private static final class Churned extends ClassLoader {
        /** Defines an empty class in a new loader, and gives something that keeps it alive, or null. */
        static Object holder(int kind, List<Reference<Object>> all) throws IOException {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            DataOutputStream file = new DataOutputStream(bytes);
            file.writeLong(0xcafebabe00000034L);
            file.writeShort(5);
            String[] names = {"Empty", "java/lang/Object"};
            for (int i = 0; i < names.length; i++) {
                file.write(1);
                file.writeUTF(names[i]);
                file.write(7);
                file.writeShort(1 + 2 * i);
            }
            file.write(new byte[] {0, 0x21, 0, 2, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0});
            Class<?> empty = new Churned().defineClass("Empty", bytes.toByteArray(), 0, bytes.size());
            all.add(new WeakReference<>(empty));
            return kind == 0 ? empty : kind == 1 ? empty.getClassLoader() : kind == 2 ? Array.newInstance(empty, 0) : null;
        }
    }
}
