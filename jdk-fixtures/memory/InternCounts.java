// compare: -Xms400m -Xmx400m
// compare: -Xms400m -Xmx400m -XX:StringTableSize=200000
public class InternCounts {
    static void literals() {
        Lab.sink = new String[] {"l-0", "l-1", "l-2", "l-3", "l-4", "l-5", "l-6", "l-7", "l-8", "l-9"};
    }

    static void internNumbers() {
        for (int i = 0; i < 100; i++) {
            Lab.sink = Integer.toString(1_000_000 + i).intern();
        }
    }

    static long entriesAddedBy(Lab.Action action) throws Throwable {
        long before = Lab.stringTable("entries");
        action.run();
        return Lab.stringTable("entries") - before;
    }

    public static void main(String[] args) throws Throwable {
        entriesAddedBy(() -> {});
        Lab.exact("buckets", Lab.stringTable("buckets"));
        Lab.exact("nothing", entriesAddedBy(() -> {}));
        Lab.exact("ten literals", entriesAddedBy(InternCounts::literals));
        Lab.exact("the same again", entriesAddedBy(InternCounts::literals));
        Lab.exact("a hundred strings", entriesAddedBy(InternCounts::internNumbers));
    }
}
