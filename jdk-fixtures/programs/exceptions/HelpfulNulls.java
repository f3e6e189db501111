package exceptions;

import static support.Show.attempt;
import static support.Show.check;
import static support.Show.show;

import java.util.HashMap;
import java.util.List;
import java.util.stream.Stream;

public class HelpfulNulls {
    static HelpfulNulls shared;
    static int[][] table = new int[2][];
    HelpfulNulls next;
    long count;
    int index = 1;

    static HelpfulNulls none(String text, int[] numbers, Object other, List<String> list) {
        return null;
    }

    static void parameter(long first, String second) {
        second.length();
    }

    void reassigned(Object parameter) {
        parameter = next;
        parameter.hashCode();
    }

    static void lock(Object monitor) {
        synchronized (monitor) {
            shared = null;
        }
    }

    public static void main(String[] args) {
        HelpfulNulls self = new HelpfulNulls();
        attempt("static", () -> shared.count);
        attempt("assign", () -> self.next.count = 1);
        attempt("call result", () -> none(null, null, null, null).next);
        attempt("element", () -> table[1][0]);
        attempt("element by field", () -> table[self.index][0] = 1);
        attempt("element by sum", () -> table[self.index - 1].length);
        attempt("element by call", () -> table["".length()].clone());
        attempt("either", () -> (self.index > 0 ? self.next : shared).toString());
        attempt("constant", () -> ((String) null).indexOf("x", 1));
        attempt("interface", () -> ((Comparable<String>) null).compareTo(""));
        attempt("unboxing", () -> new HashMap<String, Integer>().get("") + 1);
        attempt("cast", () -> ((String) (Object) self.next).isEmpty());
        attempt("new array", () -> (new Object[1])[0].hashCode());
        attempt("bytes", () -> ((byte[]) null)[0]);
        attempt("booleans", () -> ((boolean[]) null)[0] = true);
        attempt("objects", () -> ((Object[]) null)[0]);
        attempt("doubles", () -> ((double[]) null)[0] = 1);
        HelpfulNulls deep = new HelpfulNulls();
        HelpfulNulls last = deep;
        for (int i = 0; i < 6; i++) {
            last = last.next = new HelpfulNulls();
        }
        attempt("long chain", () -> deep.next.next.next.next.next.next.next.next);
        check("parameter", () -> parameter(0, null));
        check("reassigned", () -> self.reassigned(self));
        check("monitor", () -> lock(null));
        check("throw", () -> { throw null; });
        check("explicit", () -> { throw new NullPointerException(); });
        attempt("in the library", () -> new String((char[]) null));
        attempt("in a hidden frame", () -> Stream.of((String) null).map(String::length).toList());
        attempt("by reflection", () -> NullPointerException.class.getConstructor().newInstance().getMessage());
        try {
            shared.count++;
        } catch (NullPointerException e) {
            show("after refilling", e.fillInStackTrace().getMessage());
        }
    }
}
