package cupping.driver;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;

/**
 * Runs one case after another in a JVM that stays up, each in a class loader of its own. The
 * messages are described in engines/protocol.rs.
 *
 * <p>This is plain Java 8 without lambdas, so that it asks little of a young JVM.
 */
public final class Driver {
    private final DataInputStream requests = new DataInputStream(new BufferedInputStream(System.in, 1 << 16));
    private final OutputStream replies = new FileOutputStream(FileDescriptor.out);
    private final byte[] marker = "\0cupping\n".getBytes(StandardCharsets.UTF_8);
    private final ByteArrayOutputStream reply = new ByteArrayOutputStream();
    private final ByteArrayOutputStream stdout = new ByteArrayOutputStream();
    private final ByteArrayOutputStream stderr = new ByteArrayOutputStream();

    private Driver() {}

    public static void main(String[] arguments) throws IOException {
        new Driver().serve();
    }

    private void serve() throws IOException {
        System.setOut(new PrintStream(stdout));
        System.setErr(new PrintStream(stderr));
        System.out.print(System.getProperty("java.class.version"));
        sendReply(0);
        try {
            while (true) {
                sendReply(runNextCase());
            }
        } catch (EOFException endOfCases) {
            Runtime.getRuntime().halt(0);
        }
    }

    /** Returns the status that {@code java} would exit with. */
    private int runNextCase() throws IOException {
        String main = readString();
        String[] arguments = new String[requests.readInt()];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = readString();
        }
        String[] names = new String[requests.readInt()];
        byte[][] classes = new byte[names.length][];
        for (int i = 0; i < names.length; i++) {
            names[i] = readString();
            classes[i] = readBytes();
        }

        Trace.reset();
        ClassLoader loader = new CaseLoader(names, classes);
        Thread.currentThread().setContextClassLoader(loader);
        try {
            loader.loadClass(main).getDeclaredMethod("main", String[].class).invoke(null, (Object) arguments);
            return 0;
        } catch (Throwable thrown) {
            // A stack trace would hold the JVM's own reflection frames.
            System.err.println(thrown instanceof InvocationTargetException ? thrown.getCause() : thrown);
            return 1;
        }
    }

    private byte[] readBytes() throws IOException {
        byte[] bytes = new byte[requests.readInt()];
        requests.readFully(bytes);
        return bytes;
    }

    private String readString() throws IOException {
        return new String(readBytes(), StandardCharsets.UTF_8);
    }

    /** One write for each case, so that a crash is blamed on the right one. */
    private void sendReply(int status) throws IOException {
        System.out.flush();
        System.err.flush();
        DataOutputStream data = new DataOutputStream(reply);
        data.write(marker);
        data.writeInt(status);
        drain(stdout, data);
        drain(stderr, data);
        reply.writeTo(replies);
        reply.reset();
    }

    private static void drain(ByteArrayOutputStream stream, DataOutputStream data) throws IOException {
        data.writeInt(stream.size());
        stream.writeTo(data);
        stream.reset();
    }
}
