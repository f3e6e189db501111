// compare: -Xshare:off -Xms32m -Xmx32m -Xmn8m
// compare: -Xshare:off -Xms32m -Xmx32m -Xmn8m -XX:+ExitOnOutOfMemoryError
// compare: -Xshare:off -Xms32m -Xmx32m -Xmn8m -XX:OnOutOfMemoryError=true;false
import java.lang.ref.SoftReference;

public class HeapExhaustion {
    record Link(Link next, byte[] block) {}

    static int rounds;

    static void doubleStrings() {
        for (String text = "01234567"; ; rounds++) {
            text = text.concat(text);
        }
    }

    static void keepBlocks(int size) {
        for (Link list = null; ; rounds++) {
            list = new Link(list, new byte[size]);
        }
    }

    static int roundsOf(Lab.Action action) {
        rounds = 0;
        Lab.exact("error", Lab.thrownBy(action));
        return rounds;
    }

    public static void main(String[] args) {
        SoftReference<Object> soft = new SoftReference<>(new Object());
        Lab.exact("doubling strings", roundsOf(HeapExhaustion::doubleStrings));
        Lab.exact("a soft reference", soft.get());
        Lab.exact("4m blocks", roundsOf(() -> keepBlocks(4 * Lab.M)));
        Lab.within("64k blocks", roundsOf(() -> keepBlocks(64 * Lab.K)), 13);
        Lab.within("small objects", roundsOf(() -> keepBlocks(8)), 18_000);
        Lab.exact("MAX_VALUE-2", Lab.thrownBy(() -> Lab.sink = new byte[Integer.MAX_VALUE - 2]));
        Lab.exact("MAX_VALUE-1", Lab.thrownBy(() -> Lab.sink = new byte[Integer.MAX_VALUE - 1]));
    }
}
