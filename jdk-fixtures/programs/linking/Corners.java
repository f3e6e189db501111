package linking;

import static org.objectweb.asm.Opcodes.*;
import static support.Show.attempt;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.HashMap;
import java.util.Map;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;

/** Classes that no compiler emits, on which the harness once found our VM wrong. */
public class Corners {
    static final String OBJECT = "java/lang/Object";
    static final String WHO = "()Ljava/lang/String;";

    /** Defines its own classes, and asks its partner directly for the partner's. */
    static class Loader extends ClassLoader {
        final Map<String, ClassWriter> own = new HashMap<>();
        Loader partner = this;

        ClassWriter add(int access, String name, String parent, String... interfaces) {
            ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            writer.visit(V11, ACC_PUBLIC | access, name, null, parent, interfaces);
            if ((access & ACC_INTERFACE) == 0) {
                constructor(writer, parent, name.equals("WrongTag"));
            }
            own.put(name, writer);
            return writer;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!own.containsKey(name)) {
                return partner.own.containsKey(name) ? partner.loadClass(name) : Class.forName(name);
            }
            Class<?> loaded = findLoadedClass(name);
            byte[] bytes = own.get(name).toByteArray();
            return loaded != null ? loaded : defineClass(name, bytes, 0, bytes.length);
        }

        Object probe(String name) throws ReflectiveOperationException {
            try {
                return loadClass(name).getMethod("probe").invoke(null);
            } catch (java.lang.reflect.InvocationTargetException e) {
                return e.getCause().getClass();
            }
        }
    }

    static void constructor(ClassWriter writer, String parent, boolean asInterface) {
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
        code.visitVarInsn(ALOAD, 0);
        code.visitMethodInsn(INVOKESPECIAL, parent, "<init>", "()V", asInterface);
        code.visitInsn(RETURN);
        code.visitMaxs(0, 0);
    }

    static void who(ClassWriter writer, int access, String answer) {
        MethodVisitor code = writer.visitMethod(access, "who", WHO, null, null);
        code.visitLdcInsn(answer);
        code.visitInsn(ARETURN);
        code.visitMaxs(0, 0);
    }

    static void probe(ClassWriter writer, String receiver, int call, String owner) {
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, "probe", WHO, null, null);
        code.visitTypeInsn(NEW, receiver);
        code.visitInsn(DUP);
        code.visitMethodInsn(INVOKESPECIAL, receiver, "<init>", "()V", false);
        code.visitMethodInsn(call, owner, "who", WHO, call == INVOKEINTERFACE);
        code.visitInsn(ARETURN);
        code.visitMaxs(0, 0);
    }

    /** The handler puts null where the element would be, so the message describes an element that cannot exist. */
    static void negativeIndex(ClassWriter writer) {
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, "probe", WHO, null, null);
        Label start = new Label();
        Label end = new Label();
        Label handler = new Label();
        code.visitTryCatchBlock(start, end, handler, null);
        code.visitInsn(ICONST_1);
        code.visitTypeInsn(ANEWARRAY, "java/lang/String");
        code.visitIntInsn(SIPUSH, -129);
        code.visitLabel(start);
        code.visitInsn(AALOAD);
        code.visitLabel(end);
        code.visitFrame(F_NEW, 0, null, 1, new Object[] {"java/lang/String"});
        code.visitMethodInsn(INVOKEVIRTUAL, "java/lang/String", "intern", WHO, false);
        code.visitInsn(ARETURN);
        code.visitLabel(handler);
        code.visitFrame(F_NEW, 0, null, 1, new Object[] {"java/lang/Throwable"});
        code.visitInsn(POP);
        code.visitInsn(ACONST_NULL);
        code.visitJumpInsn(GOTO, end);
        code.visitMaxs(0, 0);
    }

    static MethodHandle specialHandle(Class<?> owner) throws ReflectiveOperationException {
        return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
                .findSpecial(owner, "who", MethodType.methodType(String.class), owner);
    }

    public static void main(String[] args) {
        Loader loader = new Loader();
        who(loader.add(ACC_INTERFACE | ACC_ABSTRACT, "Face", OBJECT), ACC_PUBLIC, "default");
        probe(loader.add(0, "Inheritor", OBJECT, "Face"), "Narrower", INVOKEVIRTUAL, "Inheritor");
        who(loader.add(0, "Narrower", "Inheritor"), ACC_PROTECTED, "protected");
        attempt("a default overridden with less access", () -> loader.probe("Inheritor"));

        who(loader.add(0, "Top", OBJECT), ACC_PUBLIC, "instance");
        who(loader.add(0, "Middle", "Top"), ACC_PUBLIC | ACC_STATIC, "static");
        probe(loader.add(0, "Bottom", "Middle"), "Bottom", INVOKESPECIAL, "Top");
        attempt("a static method on the way up", () -> loader.probe("Bottom"));

        probe(loader.add(0, "Hider", "Inheritor"), "BelowHider", INVOKEINTERFACE, "Face");
        who(loader.own.get("Hider"), ACC_PRIVATE, "private");
        loader.add(0, "BelowHider", "Hider");
        attempt("a private method over an inherited default", () -> loader.probe("Hider"));

        who(loader.add(ACC_INTERFACE | ACC_ABSTRACT, "Rival", OBJECT), ACC_PUBLIC, "rival");
        probe(loader.add(0, "Torn", OBJECT, "Face", "Rival"), "Torn", INVOKESPECIAL, "Torn");
        attempt("a special call of two defaults", () -> loader.probe("Torn"));
        attempt("a handle to them", () -> specialHandle(loader.loadClass("Torn")).type());
        attempt("its call", () -> {
            Class<?> torn = loader.loadClass("Torn");
            return specialHandle(torn).invoke(torn.getConstructor().newInstance());
        });

        attempt("a virtual handle to them", () -> {
            Class<?> torn = loader.loadClass("Torn");
            return MethodHandles.lookup().findVirtual(torn, "who", MethodType.methodType(String.class))
                    .invoke(torn.getConstructor().newInstance());
        });

        // Nothing implements `who`, so what each class has for it builds on what its superclass has.
        loader.add(ACC_INTERFACE | ACC_ABSTRACT, "Blank", OBJECT).visitMethod(ACC_PUBLIC | ACC_ABSTRACT, "who", WHO, null, null);
        who(loader.add(ACC_INTERFACE | ACC_ABSTRACT, "Judge", OBJECT, "Face", "Rival"), ACC_PUBLIC, "judge");
        int number = 0;
        for (String parent : new String[] {"Inheritor", "Torn", "Hider"}) {
            for (String face : new String[] {"Blank", "Rival", "Judge"}) {
                // Without one default, whether HotSpot finds a public static method depends on addresses.
                int last = face.equals("Judge") ? ACC_PUBLIC | ACC_STATIC : ACC_PRIVATE | ACC_FINAL;
                for (int access : new int[] {0, ACC_PRIVATE, ACC_PRIVATE | ACC_STATIC, last}) {
                    for (int call : new int[] {INVOKEVIRTUAL, INVOKEINTERFACE}) {
                        String name = "Heir" + number++;
                        ClassWriter heir = loader.add(0, name, parent, face);
                        if (access != 0) {
                            who(heir, access, "own");
                        }
                        probe(heir, name, call, call == INVOKEINTERFACE ? "Face" : parent.replace("Hider", "Inheritor"));
                        attempt(parent + " and " + face + ", access " + access + ", call " + call, () -> loader.probe(name));
                    }
                }
            }
        }

        negativeIndex(loader.add(0, "Negative", OBJECT));
        attempt("a negative index in a message", () -> MethodHandles.publicLookup()
                .findStatic(loader.loadClass("Negative"), "probe", MethodType.methodType(String.class)).invoke());

        ClassWriter wrongTag = loader.add(0, "WrongTag", OBJECT);
        who(wrongTag, ACC_PUBLIC, "constructed");
        probe(wrongTag, "WrongTag", INVOKEVIRTUAL, "WrongTag");
        attempt("a constructor named as an interface's", () -> {
            try {
                return loader.probe("WrongTag");
            } catch (LinkageError e) {
                return e.getClass();
            }
        });

        loader.partner = new Loader();
        loader.partner.partner = loader;
        loader.add(0, "Hen", "Egg");
        loader.partner.add(0, "Egg", "Hen");
        attempt("a cycle through two loaders", () -> loader.loadClass("Hen"));
    }
}
