import java.io.*;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;

/** Uses up each resource: directly, in a class initializer, and in a hot method. The program must get an error, and go on. */
public class Exhaust {
    interface Work {
        void run(List<Object> kept) throws Exception;
    }

    /** Copies of this class run whatever work is current. */
    static class Initializer {
        static {
            work.run();
        }
    }

    static Runnable work;
    static boolean inEarnest;
    static Process shell;

    public static void main(String[] args) throws Exception {
        // It is started early, since later there may be no room for a process.
        shell = new ProcessBuilder("sh").redirectErrorStream(true).start();
        byte[] small = Files.readAllBytes(Path.of("Exhaust$Work.class"));
        exhaust("heap", "", kept -> kept.add(new long[1000]));
        exhaust("heap, in native code", "", kept -> kept.add(new File("/usr/bin").list()));
        exhaust("heap, by reflection", "", kept -> kept.add(java.lang.reflect.Array.newInstance(int.class, 100, 100)));
        exhaust("Metaspace", "", kept -> kept.add(MethodHandles.lookup().defineHiddenClass(small, false)));
        exhaust("stack", "", kept -> recurse());
        exhaust("stack, through native code", "", kept -> recurseThroughNatives());
        exhaust("direct memory", "", kept -> kept.add(ByteBuffer.allocateDirect(1 << 18)));
        exhaust("file handles", "nofile=64", kept -> kept.add(new FileInputStream("/dev/null")));
        exhaust("disk", "", kept -> Files.write(Path.of("/dev/full"), small));
        exhaust("file size", "fsize=100000", kept -> Files.write(Path.of("growing"), small, StandardOpenOption.CREATE, StandardOpenOption.APPEND));
        exhaust("threads", "nproc=1", kept -> new Thread().start());
        Thread last = new Thread(() -> System.out.println("and it goes on"));
        last.start();
        last.join();
        shell.destroy();
    }

    static int recurse() {
        return 1 + recurse();
    }

    static void recurseThroughNatives() throws Exception {
        MethodHandles.lookup().defineHiddenClass(Files.readAllBytes(Path.of("Exhaust$Work.class")), true);
        try {
            Exhaust.class.getDeclaredMethod("recurseThroughNatives").invoke(null);
        } catch (java.lang.reflect.InvocationTargetException e) {
            throw (Error) e.getCause();
        }
    }

    static void exhaust(String name, String limit, Work step) throws Exception {
        List<Object> kept = new ArrayList<>();
        work = () -> repeat(step, kept);
        byte[] initializer = Files.readAllBytes(Path.of("Exhaust$Initializer.class"));
        Class<?> uninitialized = MethodHandles.lookup().defineHiddenClass(initializer, false).lookupClass();
        inEarnest = false;
        for (int i = 0; i < 50_000; i++) {
            work.run();
        }
        inEarnest = true;
        for (Work way : List.<Work>of(ignored -> work.run(), ignored -> MethodHandles.lookup().ensureInitialized(uninitialized))) {
            String[] parts = limit.split("=");
            String before = limit.isEmpty() ? "" : prlimit("--noheadings --output SOFT --" + parts[0]);
            prlimit(limit.isEmpty() ? "--version" : "--" + limit + ":");
            Throwable error = attempt(way, kept);
            prlimit(limit.isEmpty() ? "--version" : "--" + parts[0] + "=" + before + ":");
            System.out.println(name + ": " + describe(error));
            System.gc();
        }
        Throwable again = attempt(ignored -> MethodHandles.lookup().ensureInitialized(uninitialized), kept);
        System.out.println("then " + again.getClass().getName() + ", with a cause: " + (again.getCause() != null));
    }

    static void repeat(Work step, List<Object> kept) {
        try {
            while (inEarnest) {
                step.run(kept);
            }
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    static Throwable attempt(Work way, List<Object> kept) throws IOException {
        try {
            way.run(kept);
            return null;
        } catch (Exception | Error error) {
            return error;
        } finally {
            for (int i = kept.size() - 1; i >= 0; i--) {
                if (kept.remove(i) instanceof Closeable file) {
                    file.close();
                }
            }
        }
    }

    static String describe(Throwable error) {
        return error.getCause() != null ? describe(error.getCause()) : error.toString().replaceAll("\\d+", "N");
    }

    static String prlimit(String options) throws IOException {
        shell.outputWriter().append("echo $(prlimit --pid $PPID " + options + ")\n").flush();
        return shell.inputReader().readLine();
    }
}
