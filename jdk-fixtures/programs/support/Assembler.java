package support;

import static org.objectweb.asm.Opcodes.*;

import java.lang.reflect.InvocationTargetException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;

/** A class loader for classes that javac would refuse to write. */
public final class Assembler extends ClassLoader {
    public static final String OBJECT = "java/lang/Object";

    private final Map<String, Draft> drafts = new HashMap<>();
    private final int version;

    public Assembler() {
        this("assembled", V17, Assembler.class.getClassLoader());
    }

    public Assembler(String name, int version, ClassLoader parent) {
        super(name, parent);
        this.version = version;
    }

    /** Starts a class, which is defined when it is first asked for. */
    public Draft type(int access, String name, String parent, String... interfaces) {
        Draft draft = new Draft(name);
        draft.writer.visit(version, access, name, null, parent, interfaces);
        if ((access & ACC_INTERFACE) == 0) {
            draft.method(ACC_PUBLIC, "<init>", "()V", code -> {
                code.visitVarInsn(ALOAD, 0);
                code.visitMethodInsn(INVOKESPECIAL, parent, "<init>", "()V", false);
                code.visitInsn(RETURN);
            });
        }
        drafts.put(name.replace('/', '.'), draft);
        return draft;
    }

    public Draft open(String name, String parent, String... interfaces) {
        return type(ACC_PUBLIC | ACC_SUPER, name, parent, interfaces);
    }

    public Draft contract(String name, String... interfaces) {
        return type(ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT, name, OBJECT, interfaces);
    }

    /** Runs code that leaves an object on the stack, as the method {@code run} of a new class. */
    public Object run(String name, Consumer<MethodVisitor> body) throws Throwable {
        open(name, OBJECT).runs(body);
        return call(name);
    }

    public Object call(String name) throws Throwable {
        try {
            return loadClass(name.replace('/', '.')).getMethod("run").invoke(null);
        } catch (InvocationTargetException wrapper) {
            throw wrapper.getCause();
        }
    }

    public static void instantiate(MethodVisitor code, String name) {
        code.visitTypeInsn(NEW, name);
        code.visitInsn(DUP);
        code.visitMethodInsn(INVOKESPECIAL, name, "<init>", "()V", false);
    }

    /** Prefers its own classes to its parent's. */
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        if (!drafts.containsKey(name)) {
            return super.loadClass(name, resolve);
        }
        byte[] bytes = drafts.get(name).writer.toByteArray();
        return defineClass(name, bytes, 0, bytes.length);
    }

    /** A class that is still being written. Frames are not computed. */
    public static final class Draft {
        public final ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        private final String name;

        private Draft(String name) {
            this.name = name;
        }

        public Draft field(int access, String field, String descriptor) {
            writer.visitField(access, field, descriptor, null, null);
            return this;
        }

        /** A method without a body takes null. */
        public Draft method(int access, String method, String descriptor, Consumer<MethodVisitor> body) {
            MethodVisitor code = writer.visitMethod(access, method, descriptor, null, null);
            if (body != null) {
                body.accept(code);
                code.visitMaxs(0, 0);
            }
            return this;
        }

        /** Adds {@code String who()}, which returns the name of this class. */
        public Draft who(int access) {
            return method(access, "who", "()Ljava/lang/String;", (access & ACC_ABSTRACT) != 0 ? null : code -> {
                code.visitLdcInsn(name);
                code.visitInsn(ARETURN);
            });
        }

        public Draft runs(Consumer<MethodVisitor> body) {
            Consumer<MethodVisitor> returning = body.andThen(code -> code.visitInsn(ARETURN));
            return method(ACC_PUBLIC | ACC_STATIC, "run", "()Ljava/lang/Object;", returning);
        }
    }
}
