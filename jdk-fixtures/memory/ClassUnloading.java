// compare:
// compare: -Xnoclassgc
import java.lang.management.ClassLoadingMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;

public class ClassUnloading {
    public static class Guest {}

    static Object kept;

    static WeakReference<Class<?>> load(int keep) throws Exception {
        Forge forge = new Forge();
        Class<?> guest = forge.defineCopy("ClassUnloading$Guest");
        Object[] choices = {forge, guest, guest.getConstructor().newInstance(), forge.defineEmpty(0)};
        kept = choices[keep];
        return new WeakReference<>(guest);
    }

    public static void main(String[] args) throws Exception {
        ClassLoadingMXBean loading = ManagementFactory.getClassLoadingMXBean();
        String[] holders = {"the loader", "the class", "an instance", "a sibling"};
        // Or the JDK's own threads would load what a queue needs, at a time of their choosing.
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        new WeakReference<>(loading, queue).enqueue();
        queue.poll();
        load(0);
        kept = null;
        System.gc();
        for (int keep = 0; keep < holders.length; keep++) {
            long loaded = loading.getTotalLoadedClassCount();
            long unloaded = loading.getUnloadedClassCount();
            WeakReference<Class<?>> guest = load(keep);
            Lab.exact("loaded", loading.getTotalLoadedClassCount() - loaded);
            System.gc();
            Lab.exact(holders[keep].concat(" keeps it"), !guest.refersTo(null));
            kept = null;
            System.gc();
            Lab.exact("cleared once dropped", guest.refersTo(null));
            Lab.exact("unloaded", loading.getUnloadedClassCount() - unloaded);
        }
    }
}
