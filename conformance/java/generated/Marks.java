package generated;

/** What the mutate generator adds calls to. Each case defines it anew, so its state is the case's own. */
public final class Marks {
    private static final java.util.BitSet SEEN = new java.util.BitSet();
    private static long jumps;

    private Marks() {}

    /** Tells which lines run. */
    public static synchronized void hit(int line) {
        if (!SEEN.get(line)) {
            SEEN.set(line);
            System.err.println("\ncupping ran ".concat(Integer.toString(line)));
        }
    }

    /** Comes before each backward jump, so that a mutant's loops end. */
    public static synchronized void burn() {
        if (++jumps > Fuel.limit) {
            throw new Error("cupping: too many loops");
        } else if (Long.bitCount(jumps) == 1 && !SEEN.isEmpty()) {
            System.err.println("\ncupping jumped ".concat(Long.toString(jumps)));
        }
    }

    /** Stands in for {@code System.exit}, which would end the JVM that hosts the case. */
    public static void exit(int status) {
        System.out.println("cupping: exit ".concat(Integer.toString(status)));
        throw new Error("cupping: exit");
    }
}

/** Each program gets its own version of this class. */
final class Fuel {
    static long limit;

    private Fuel() {}
}
