// run: -Xms64m -Xmx64m -- classes 1000000
// expect: flat: true
// run: -Xms64m -Xmx64m -- strings 50000000
// expect: flat: true
import java.nio.file.Files;
import java.nio.file.Path;

/** Makes and drops classes or interned strings, and compares the peak resident memory early and at the end. */
public class Churn {
    static long peakKilobytes() throws Exception {
        String status = Files.readString(Path.of("/proc/self/status"));
        return Long.parseLong(status.replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1"));
    }

    public static void main(String[] args) throws Exception {
        boolean classes = args[0].equals("classes");
        int count = Integer.parseInt(args[1]);
        byte[] file = Forge.classFile("Brief", "java/lang/Object", java.util.List.of("I"), false, 0);
        long early = 0;
        for (int i = 0; i < count; i++) {
            Lab.sink = classes ? new Forge().define(file) : Integer.toString(i).intern();
            if (i == count / 5) {
                early = peakKilobytes();
            }
        }
        long late = peakKilobytes();
        System.err.println("peak resident KB after a fifth: " + early + ", at the end: " + late);
        Lab.exact("flat", late < early * 1.15);
    }
}
