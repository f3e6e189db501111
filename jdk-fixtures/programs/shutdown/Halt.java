// status: 7
package shutdown;

import static support.Show.show;

public class Halt {
    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            show("hook halts");
            Runtime.getRuntime().halt(7);
        }));
        System.exit(3);
    }
}
