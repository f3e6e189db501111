package support;

/** Runs a kernel's {@code main} many times in one process, so that compiled code does nearly all the work. */
public class Repeat {
    public static void main(String[] args) throws ReflectiveOperationException {
        var main = Class.forName(args[0]).getMethod("main", String[].class);
        for (int round = Integer.parseInt(args[1]); round > 0; round--) {
            main.invoke(null, (Object) new String[0]);
        }
    }
}
