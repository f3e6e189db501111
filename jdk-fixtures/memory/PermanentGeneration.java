// No JDK 6 or 7 is at hand, so these are their documented answers.
// run: -XX:MethodArea=jdk6 -XX:PermSize=6m -XX:MaxPermSize=6m -Xms12m -Xmx12m
// expect: pools: 6291456 false
// expect: static fields in the heap: false
// expect: a young collection frees strings: false
// expect: a full collection does: true
// expect: classes: java.lang.OutOfMemoryError: PermGen space
// expect: strings: java.lang.OutOfMemoryError: PermGen space
// expect: a static field follows its object: 42
// run: -XX:MethodArea=jdk7 -XX:MaxPermSize=8m -Xms24m -Xmx24m
// expect: pools: 8388608 false
// expect: static fields in the heap: true
// expect: a young collection frees strings: true
// expect: a full collection does: true
// expect: classes: java.lang.OutOfMemoryError: PermGen space
// expect: strings: java.lang.OutOfMemoryError: Java heap space
// expect: a static field follows its object: 42
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

public class PermanentGeneration {
    static int[] moving;

    public static void main(String[] args) throws Throwable {
        Lab.exact("pools", Lab.pool("Perm Gen").getUsage().getMax() + " " + (Lab.pool("Metaspace") != null));
        byte[] file = Forge.classFile("Statics", "java/lang/Object", Collections.nCopies(5000, "J"), true, 0);
        new Forge().define(file);
        Lab.exact("static fields in the heap", Lab.allocatedBy(() -> new Forge().define(file)) > 5000 * 8);

        System.gc();
        moving = new int[] {42};
        WeakReference<String> interned = new WeakReference<>(Integer.toString(-77_777).intern());
        Lab.collectYoung(Lab.collector("Copy"));
        Lab.exact("a young collection frees strings", interned.refersTo(null));
        System.gc();
        Lab.exact("a full collection does", interned.refersTo(null));

        Lab.exact("classes", Lab.thrownBy(MetaspaceExhaustion::defineForever));
        Lab.exact("strings", Lab.thrownBy(() -> {
            List<String> kept = new ArrayList<>();
            for (int i = 0; ; i++) {
                kept.add(Integer.toString(i).intern());
            }
        }));
        Lab.exact("a static field follows its object", moving[0]);
    }
}
