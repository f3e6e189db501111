// stress: -XX:GCStressInterval=200
package exceptions;

import static support.Show.attempt;
import static support.Show.check;

/** The messages of the exceptions that the VM itself throws. */
public class Messages {
    static int zero;

    static class Uncloneable {
        Object copy() throws CloneNotSupportedException {
            return clone();
        }
    }

    public static void main(String[] args) {
        int[] ints = new int[3];
        Object[] strings = new String[2];
        attempt("idiv", () -> 1 / zero);
        attempt("lrem", () -> 1L % zero);
        attempt("load", () -> ints[3]);
        attempt("store", () -> strings[zero - 1] = 1);
        attempt("wrong element", () -> strings[0] = new int[0][]);
        attempt("negative", () -> new long[zero - 5]);
        attempt("negative inner", () -> new String[0][zero - 2]);
        attempt("too long", () -> new byte[Integer.MAX_VALUE]);
        for (Object value : new Object[] {1, ints, new Messages(), new Messages[0][], new java.sql.Date(0)}) {
            attempt("cast to String", () -> (String) value);
            attempt("cast to own", () -> (Uncloneable[]) value);
        }
        attempt("clone", () -> new Uncloneable().copy());
        check("notify", () -> ints.notify());
        check("wait", () -> ints.wait());
        check("negative wait", () -> ints.wait(-1));
        check("negative sleep", () -> Thread.sleep(-1));
        Object[] arrays = {ints, new long[3], strings, "text", null};
        for (Object from : arrays) {
            for (Object to : arrays) {
                check("arraycopy types", () -> System.arraycopy(from, 0, to, 0, 1));
            }
        }
        for (int[] range : new int[][] {{-1, 0, 1}, {0, -1, 1}, {0, 0, -1}, {2, 0, 2}, {0, 2, 2}, {1, 0, Integer.MAX_VALUE}, {2, 2, 0}}) {
            check("arraycopy ints", () -> System.arraycopy(ints, range[0], ints, range[1], range[2]));
            check("arraycopy objects", () -> System.arraycopy(strings, range[0], strings, range[1], range[2]));
        }
        check("arraycopy unrelated", () -> System.arraycopy(new Integer[] {1}, 0, strings, 0, 1));
        attempt("charAt", () -> "abc".charAt(3));
    }
}
