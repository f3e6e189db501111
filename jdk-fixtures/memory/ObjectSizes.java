// compare:
// compare: -XX:-UseCompressedClassPointers
// compare: -XX:-UseTLAB
import java.util.HashMap;

public class ObjectSizes {
    static class TwoInts {
        int a;
        int b;
    }

    static class Gap {
        long a;
    }

    static class FillsGap extends Gap {
        int b;
    }

    static void size(String label, Lab.Action allocate) throws Throwable {
        allocate.run();
        Lab.exact(label, Lab.allocatedBy(allocate));
    }

    public static void main(String[] args) throws Throwable {
        size("nothing", () -> {});
        size("Object", Object::new);
        size("two ints", TwoInts::new);
        size("a gap filled", FillsGap::new);
        size("byte[9]", () -> Lab.sink = new byte[9]);
        size("Object[5]", () -> Lab.sink = new Object[5]);
        size("int[3][4]", () -> Lab.sink = new int[3][4]);
        size("long[100000]", () -> Lab.sink = new long[100000]);
        size("String", String::new);
        size("HashMap", HashMap::new);
    }
}
