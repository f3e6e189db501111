import java.io.File;
import java.util.*;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/** Prints what VisualVM's reader finds in a heap dump of {@code tools/Watched.java}. */
public class ReadDump {
    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        for (String name : List.of("Watched$Item", "Watched$Local", "Watched$Dead")) {
            System.out.println(name + ": " + heap.getJavaClassByName(name).getInstancesCount());
        }
        JavaClass watched = heap.getJavaClassByName("Watched");
        System.out.println("loader: " + watched.getClassLoader().getJavaClass().getName());
        Instance first = (Instance) watched.getValueOfStaticField("items");
        for (String field : List.of("number", "inherited", "flag", "letter", "small", "tiny", "ratio", "precise")) {
            System.out.println(field + ": " + first.getValueOfField(field));
        }
        int length = 0;
        for (Instance item = first; item != null; item = (Instance) item.getValueOfField("next")) {
            length += item.getNearestGCRootPointer() == null ? 0 : 1;
        }
        System.out.println("items with a path to a root: " + length);
        var large = (PrimitiveArrayInstance) watched.getValueOfStaticField("large");
        System.out.println("large: " + large.getLength() + " " + large.getValues().get(large.getLength() - 1));
        var many = (ObjectArrayInstance) watched.getValueOfStaticField("many");
        System.out.println("many: " + many.getLength() + " " + first.equals(many.getValues().get(many.getLength() - 1)));

        for (GCRoot root : heap.getGCRoots(heap.getJavaClassByName("Watched$Local").getInstances().get(0))) {
            JavaFrameGCRoot frame = (JavaFrameGCRoot) root;
            System.out.println("local of " + frame.getThreadGCRoot().getStackTrace()[frame.getFrameNumber()]);
        }
        TreeSet<String> kinds = new TreeSet<>();
        heap.getGCRoots().forEach(root -> kinds.add(root.getKind()));
        kinds.retainAll(List.of(GCRoot.JAVA_FRAME, GCRoot.JNI_GLOBAL, GCRoot.STICKY_CLASS, GCRoot.THREAD_OBJECT));
        System.out.println("roots: " + kinds);
        System.out.println("java.home: " + heap.getSystemProperties().getProperty("java.home"));
    }
}
