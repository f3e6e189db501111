/* @test
 * @summary A loop in which an element depends on an earlier one stores wrong values
 * @run main/othervm -Xcomp LongRecurrence 204
 */
@SuppressWarnings("cast")
public class LongRecurrence {
    static final long[] SMALL_LONGS = new long[288]; static { for (int k = 0; k < 288; k++) SMALL_LONGS[k] = (long) (k * k * 31 % 1009 / 3.0 - 99); }
    static final double[] SMALL_DOUBLES = new double[288]; static { for (int k = 0; k < 288; k++) SMALL_DOUBLES[k] = (double) (k * k * 31 % 1009 / 3.0 - 99); }
    static long test(int round, long[] longs1, double[] doubles1) throws Throwable {
        long sum = 0;
        for (int i1 = 16; i1 < 16 + 32; i1++) {
            longs1[i1 + 3] = (long) (longs1[i1] + 2);
            doubles1[i1] = (double) ((double) longs1[i1]);
        }
        return sum;
    }
    public static void main(String[] args) {
        for (int round = 0; round < 48; round++) {
            long[] longs1 = SMALL_LONGS.clone(); double[] doubles1 = SMALL_DOUBLES.clone();
            Object result; try { result = test(round, longs1, doubles1); } catch (Throwable e) { result = e.getClass().getName(); }
            if (round == 1) System.out.println("longs1[29] = " + longs1[29]);
            if (round == 1) if (args.length > 0 && !args[0].equals("" + longs1[29])) throw new AssertionError("expected " + args[0]);
        }
    }
}
