package cupping.driver;

import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.StringWriter;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/**
 * Keeps javac running, and compiles in memory. Its arguments are javac's options. A request is a class's name and its
 * source. The reply is javac's messages, the number of classes, and each one's name and bytes. Every text and every
 * class has its length in front.
 */
public final class Compiler extends ForwardingJavaFileManager<JavaFileManager> {
    private final Map<String, ByteArrayOutputStream> classes = new TreeMap<>();

    private Compiler(JavaFileManager files) {
        super(files);
    }

    public static void main(String[] options) throws IOException {
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        Compiler files = new Compiler(javac.getStandardFileManager(null, null, null));
        DataInputStream requests = new DataInputStream(System.in);
        DataOutputStream replies = new DataOutputStream(new BufferedOutputStream(System.out));
        try {
            while (true) {
                JavaFileObject source = source(read(requests), read(requests));
                StringWriter messages = new StringWriter();
                files.classes.clear();
                if (!javac.getTask(messages, files, null, Arrays.asList(options), null, Collections.singleton(source)).call()) {
                    files.classes.clear();
                }
                write(replies, messages.toString().getBytes(StandardCharsets.UTF_8));
                replies.writeInt(files.classes.size());
                for (Map.Entry<String, ByteArrayOutputStream> entry : files.classes.entrySet()) {
                    write(replies, entry.getKey().getBytes(StandardCharsets.UTF_8));
                    write(replies, entry.getValue().toByteArray());
                }
                replies.flush();
            }
        } catch (EOFException endOfRequests) {
            Runtime.getRuntime().halt(0);
        }
    }

    private static JavaFileObject source(String name, String text) {
        return new SimpleJavaFileObject(URI.create("memory:///" + name + ".java"), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreEncodingErrors) {
                return text;
            }
        };
    }

    @Override
    public JavaFileObject getJavaFileForOutput(Location place, String name, JavaFileObject.Kind kind, FileObject sibling) {
        return new SimpleJavaFileObject(URI.create("memory:///" + name + kind.extension), kind) {
            @Override
            public OutputStream openOutputStream() {
                return classes.computeIfAbsent(name, absent -> new ByteArrayOutputStream());
            }
        };
    }

    private static String read(DataInputStream input) throws IOException {
        byte[] bytes = new byte[input.readInt()];
        input.readFully(bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }

    private static void write(DataOutputStream output, byte[] bytes) throws IOException {
        output.writeInt(bytes.length);
        output.write(bytes);
    }
}
