package generated;

import cupping.driver.Trace;
import java.util.function.IntUnaryOperator;

/**
 * What the jit generator's programs compute with. Each case defines these classes anew, so it starts
 * without profiles, and a class that it has not yet used is not yet loaded.
 */
final class World {
    static int count;
    static volatile long total;
    static Box escaped = new Box(1, 2);
    static final Box[] SHELF = {escaped, escaped, escaped, escaped};
    static final int[] TABLE = {3, -1, 4, 1, -5, 9, 2, 6, Integer.MIN_VALUE, 0, Integer.MAX_VALUE};
    static Object garbage;
    private static int collections;

    private World() {}

    /** The casts keep the verifier from loading the classes early. */
    static Shape shape(int kind, int size) {
        switch (kind & 7) {
            case 0: return new Shape(size);
            case 1: return (Shape) (Object) new Plain(size);
            case 2: return (Shape) (Object) new Square(size);
            case 3: return (Shape) (Object) new Cube(size);
            case 4: return (Shape) (Object) new Locking(size);
            case 5: return (Shape) (Object) new Leaking(size);
            case 6: return (Shape) (Object) new Fragile(size);
            default: return (Shape) (Object) new Collecting(size);
        }
    }

    /** Full collections are slow, so a case gets two. */
    static int collect() {
        if (collections < 2) {
            collections++;
            System.gc();
        }
        return collections;
    }

    /** Loads an overriding class while its caller, which may have assumed that there is none, is running. */
    static Shape replace(Shape shape, int late) {
        return late == 0 ? shape : shape(3, late);
    }

    static int lambda(int kind, int captured, int argument) {
        IntUnaryOperator operator = kind == 0 ? value -> value * 3 + captured : value -> captured / value;
        return operator.applyAsInt(argument);
    }

    static int recurse(int depth, Box box) {
        return depth <= 0 ? box.first : recurse(depth - 1, new Box(box.second, box.first + depth)) + box.second;
    }

    static int[] ints(int length) {
        int[] array = new int[length];
        for (int i = 0; i < length; i++) {
            array[i] = (i - 3) * 0x01234567;
        }
        return array;
    }

    static void see(Box box) {
        for (int i = 0; i < 3 && box != null; i++, box = box.next) {
            Trace.see(box.first * 31 + box.second + box.small + box.letter + box.wide);
            Trace.see(box.real);
        }
    }
}

final class Box implements Cloneable {
    int first;
    int second;
    byte small;
    char letter;
    long wide;
    double real;
    Box next;

    Box(int first, int second) {
        this.first = first;
        this.second = second;
    }

    synchronized int swap(int value) {
        int old = first;
        first = second;
        second = value;
        return old;
    }

    Box copy() throws CloneNotSupportedException {
        return (Box) clone();
    }
}

final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    Failure() {
        super("without a stack trace", null, false, false);
    }
}

interface Measured {
    int measure(int value);

    default int twice(int value) {
        return measure(measure(value));
    }
}

interface Marked {}

class Shape implements Measured {
    final int size;

    Shape(int size) {
        this.size = size;
    }

    @Override
    public int measure(int value) {
        return value + size;
    }

    int visit(Box box) {
        return box.first - size;
    }
}

class Plain extends Shape implements Marked {
    Plain(int size) {
        super(size);
    }
}

class Square extends Shape {
    Square(int size) {
        super(size);
    }

    @Override
    public int measure(int value) {
        return value * size + 1;
    }
}

final class Cube extends Square implements Marked {
    Cube(int size) {
        super(size);
    }

    @Override
    public int twice(int value) {
        return super.measure(value) ^ size;
    }

    @Override
    int visit(Box box) {
        return box.second++;
    }
}

final class Locking extends Shape {
    Locking(int size) {
        super(size);
    }

    @Override
    public synchronized int measure(int value) {
        return Thread.holdsLock(this) ? size % value : -1;
    }

    @Override
    int visit(Box box) {
        return Thread.holdsLock(box) ? 7 : box.swap(size);
    }
}

final class Leaking extends Shape {
    Leaking(int size) {
        super(size);
    }

    @Override
    int visit(Box box) {
        World.escaped = box;
        return World.count++;
    }
}

final class Fragile extends Shape {
    Fragile(int size) {
        super(size);
    }

    @Override
    public int measure(int value) {
        return World.TABLE[value & 15];
    }
}

final class Collecting extends Shape {
    Collecting(int size) {
        super(size);
    }

    @Override
    public int measure(int value) {
        return value + World.collect();
    }
}

/** Its initialiser changes what compiled code may hold in a register. */
final class Lazy {
    static final int VALUE = (World.count += 100) + World.escaped.swap(5);

    private Lazy() {}
}

final class Broken {
    static int value = World.TABLE[-1];

    private Broken() {}
}
