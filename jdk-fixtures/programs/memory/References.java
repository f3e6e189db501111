// stress: -XX:GCStressInterval=200
package memory;

import static support.Show.show;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.WeakHashMap;
import support.Garbage;

public class References {
    static Object[] holder;

    public static void main(String[] args) throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        holder = new Object[] {new int[] {1}, new int[] {2}, new int[] {3}};
        Reference<Object> weak = new WeakReference<>(holder[0], queue);
        Reference<Object> phantom = new PhantomReference<>(holder[1], queue);
        Reference<Object> soft = new SoftReference<>(holder[2], queue);
        Reference<Object> behindSoft = new WeakReference<>(holder[2]);
        System.gc();
        show("strongly held", weak.get(), phantom.get(), phantom.refersTo(holder[1]), soft.get(), queue.poll());
        holder = null;
        System.gc();
        show("dropped", weak.get(), phantom.refersTo(null), soft.get(), behindSoft.get());
        show("queued", Set.of(queue.remove(), queue.remove()).equals(Set.of(weak, phantom)), queue.poll());
        show("by hand", soft.enqueue(), soft.enqueue(), soft.get(), queue.poll() == soft);
        Reference<Object> cleared = new WeakReference<>(new Object(), queue);
        cleared.clear();
        System.gc();
        show("cleared ones are not queued", queue.remove(20), cleared.get());

        Map<Object, Integer> map = new WeakHashMap<>();
        holder = new Object[10];
        for (int i = 0; i < 100; i++) {
            map.put(holder[i % 10] = new Object(), i);
        }
        show("weak map", Garbage.collectUntil(() -> map.size() == 10), new TreeSet<>(map.values()));
        Reference<String> interned = new WeakReference<>(("unique " + args.length).intern());
        show("interned strings are weak", Garbage.collectUntil(() -> interned.get() == null));
    }
}
