package cupping.driver;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.util.Set;
import java.util.TreeSet;

/**
 * Prints what a generated program computes, a value a line: a descriptor letter and the value's
 * bits in hexadecimal. It formats by hand, which is far cheaper for an interpreter than the library.
 */
public final class Trace {
    private static final int MAX_DEPTH = 3;
    private static final int MAX_ELEMENTS = 8;
    private static final byte[] DIGITS = {'0', '1', '2', '3', '4', '5', '6', '7', '8', '9', 'a', 'b', 'c', 'd', 'e', 'f'};
    private static final int BUFFER_SIZE = 8192;
    /** Room for the longest number, its letter and its separator. */
    private static final int RESERVE = 32;
    private static final byte[] buffer = new byte[BUFFER_SIZE + RESERVE];
    private static int length;
    private static final int ROUNDS_PER_DIGEST = 16;
    private static final int LOG_SIZE = 1024;
    /** With {@code -Dcupping.values=true}, a hot program prints its values and not their digests. */
    private static boolean showsValues;
    /**
     * A hot program logs what it would have printed, whether that is shown or not, so that showing it does not change
     * the code that a compiler sees. An entry is a text, or a number and the characters around it.
     */
    private static String[] loggedTexts;
    private static long[] loggedNumbers;
    private static int[] loggedMarks;
    private static int logged;
    private static Set<String> exceptions;
    private static boolean withoutMessages;
    private static boolean hot;
    private static boolean folding;
    private static boolean subroutines;
    private static long digest;

    private Trace() {}

    /** Forgets an earlier case that did not end in good order. */
    static void reset() {
        length = 0;
        withoutMessages = false;
        hot = false;
        folding = false;
        subroutines = false;
        showsValues = false;
        digest = 0;
        exceptions = null;
    }

    public static void see(int value) {
        number('I', value & 0xffffffffL, '\n');
    }

    public static void see(long value) {
        number('J', value, '\n');
    }

    /** All NaNs print alike, since their bits are not specified. */
    public static void see(float value) {
        number('F', Float.floatToIntBits(value) & 0xffffffffL, '\n');
    }

    public static void see(double value) {
        number('D', Double.doubleToLongBits(value), '\n');
    }

    public static void see(Object value) {
        object(value, 0);
        character('\n');
    }

    public static void caught(Throwable thrown) {
        if (folding) {
            exceptions.add(thrown.getClass().getName());
        }
        text("caught ");
        see(thrown);
    }

    /** Also prints the method and line that the exception came from. */
    public static void locate(Throwable thrown) {
        caught(thrown);
        if (withoutMessages) {
            return;
        }
        for (StackTraceElement frame : thrown.getStackTrace()) {
            if (frame.getClassName().startsWith("generated.")) {
                text(frame.getMethodName());
                character(' ');
                see(frame.getLineNumber());
                return;
            }
        }
    }

    /** From now on, only the class of an exception is printed. */
    public static void ignoreMessages() {
        withoutMessages = true;
    }

    /** HotSpot renumbers locals in some methods with subroutines, and its messages then give the new numbers. */
    public static void subroutines(boolean present) {
        subroutines = present;
    }

    /** From now on values go into a digest, since a hot program computes too many to print. */
    public static void fold() {
        hot = true;
        // These are set here, so that other programs need little of the library.
        showsValues = Boolean.getBoolean("cupping.values");
        exceptions = new TreeSet<>();
        loggedTexts = new String[LOG_SIZE];
        loggedNumbers = new long[LOG_SIZE];
        loggedMarks = new int[LOG_SIZE];
        logged = 0;
        folding = true;
        digest = 0;
    }

    public static void round(int round) {
        if (round % ROUNDS_PER_DIGEST == 0) {
            emptyLog();
            folding = false;
            text("round ".concat(Integer.toString(round)));
            if (showsValues) {
                character('\n');
            } else {
                number(' ', digest, '\n');
            }
            folding = true;
        }
    }

    public static void unfold() {
        emptyLog();
        hot = false;
        folding = false;
        if (!showsValues) {
            see(digest);
        }
        for (String name : exceptions) {
            text("caught ".concat(name));
            character('\n');
        }
    }

    private static void mix(long bits) {
        digest = (digest ^ digest >>> 29) * 0x5851f42d4c957f2dL + bits;
    }

    private static void log(String text, char before, long bits, char after) {
        loggedTexts[logged] = text;
        loggedNumbers[logged] = bits;
        loggedMarks[logged] = before << 16 | after;
        if (++logged == LOG_SIZE) {
            emptyLog();
        }
    }

    private static void emptyLog() {
        folding = false;
        for (int i = 0; showsValues && i < logged; i++) {
            char before = (char) (loggedMarks[i] >>> 16);
            if (loggedTexts[i] != null) {
                text(loggedTexts[i]);
            } else if (before == 0) {
                character((char) loggedMarks[i]);
            } else {
                number(before, loggedNumbers[i], (char) loggedMarks[i]);
            }
        }
        logged = 0;
        folding = true;
    }

    public static void flush() {
        System.out.write(buffer, 0, length);
        System.out.flush();
        length = 0;
    }

    private static void object(Object value, int depth) {
        if (value == null) {
            text("null");
        } else if (value instanceof String) {
            character('"');
            text((String) value);
            character('"');
        } else if (value instanceof Throwable) {
            text(value.getClass().getName());
            if (!withoutMessages) {
                character(' ');
                message(((Throwable) value).getMessage());
            }
        } else if (value instanceof Class) {
            text("class ");
            text(((Class<?>) value).getName());
        } else if (value.getClass().getName().equals("java.lang.invoke.MethodType")) {
            // A JVM that lacks the class comes this way too, so it is known by its name.
            text(((MethodType) value).toMethodDescriptorString());
        } else {
            text(value.getClass().getName());
            if (value.getClass().isArray() && depth < MAX_DEPTH) {
                elements(value, depth);
            }
        }
    }

    private static void elements(Object array, int depth) {
        int count = Array.getLength(array);
        number('{', count, ':');
        for (int i = 0; i < count && i < MAX_ELEMENTS; i++) {
            if (array instanceof Object[]) {
                character(' ');
                object(((Object[]) array)[i], depth + 1);
                character(',');
            } else {
                number(' ', bits(array, i), ',');
            }
        }
        character('}');
    }

    private static long bits(Object array, int index) {
        if (array instanceof float[]) {
            return Float.floatToIntBits(((float[]) array)[index]);
        } else if (array instanceof double[]) {
            return Double.doubleToLongBits(((double[]) array)[index]);
        } else if (array instanceof boolean[]) {
            return ((boolean[]) array)[index] ? 1 : 0;
        }
        return Array.getLong(array, index);
    }

    /** Leaves out identity hashes, by which a failed cast's message tells class loaders apart. */
    private static void message(String message) {
        String rest = String.valueOf(message);
        // HotSpot's compiled code words the note on modules in its own way, for a cast to a primitive array.
        if (hot && rest.contains(" cannot be cast to ") && rest.contains(" (")) {
            rest = rest.substring(0, rest.indexOf(" ("));
        }
        int local = subroutines ? rest.indexOf("<local") : -1;
        if (local >= 0) {
            rest = rest.substring(0, local);
        }
        for (int at = rest.indexOf('@'); at >= 0; at = rest.indexOf('@')) {
            text(rest.substring(0, at));
            do {
                at++;
            } while (at < rest.length() && Character.digit(rest.charAt(at), 16) >= 0);
            rest = rest.substring(at);
        }
        text(rest);
    }

    private static void text(String text) {
        if (folding) {
            mix(text.hashCode());
            log(text, '\0', 0, '\0');
            return;
        }
        for (char c : text.toCharArray()) {
            if (c >= ' ' && c <= '~' && length < BUFFER_SIZE) {
                buffer[length++] = (byte) c;
            } else if (c >= ' ' && c <= '~') {
                character(c);
            } else {
                number('\\', c, ';');
            }
        }
    }

    private static void character(char c) {
        if (folding) {
            log(null, '\0', 0, c);
            return;
        }
        if (length >= BUFFER_SIZE) {
            flush();
        }
        buffer[length++] = (byte) c;
    }

    private static void number(char before, long bits, char after) {
        if (folding) {
            mix(bits + before);
            log(null, before, bits, after);
            return;
        }
        character(before);
        byte[] out = buffer;
        int at = length;
        int shift = 0;
        for (long rest = bits >>> 4; rest != 0; rest >>>= 4) {
            shift += 4;
        }
        for (; shift >= 0; shift -= 4) {
            out[at++] = DIGITS[(int) (bits >>> shift) & 15];
        }
        out[at++] = (byte) after;
        length = at;
    }
}
