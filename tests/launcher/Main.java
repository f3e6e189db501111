package app;

import java.util.Arrays;

/** Prints what the launcher gave it. */
public class Main {
    public static void main(String[] args) throws Exception {
        System.out.println(Arrays.toString(args));
        for (String name : new String[] {"a", "b", "java.class.path", "sun.java.command", "jdk.module.path", "jdk.module.main",
                "java.vm.specification.version"}) {
            System.out.println(name + "=" + System.getProperty(name));
        }
        Module own = Main.class.getModule();
        Module base = Object.class.getModule();
        System.out.println(own.getName() + " " + base.isOpen("java.lang", own) + " " + base.isExported("sun.nio.ch", own));
        System.out.println(ModuleLayer.boot().findModule("java.sql").map(own::canRead));
        System.out.println(Main.class.desiredAssertionStatus() + " " + Thread.State.class.desiredAssertionStatus());
        System.out.println(Runtime.getRuntime().maxMemory() <= 64 << 20);
        assert args.length != 1 : "one argument";
    }

    static class NoMain {}

    static class InstanceMain {
        public void main(String[] args) {}
    }

    static class IntMain {
        public static int main(String[] args) {
            return 0;
        }
    }

    static class Inherited extends Main {}

    static class BadInitialiser extends Main {
        static int value = Integer.parseInt("x");
    }
}
