package compiled;

import static org.objectweb.asm.Opcodes.*;
import static support.Show.show;

import java.lang.invoke.*;
import java.util.function.IntSupplier;
import support.Assembler;
import support.Threads;

/** What compiled code has assumed stops counting at once: in new calls, in its own running frame, and in other threads. */
public class Assumptions {
    static final MutableCallSite MUTABLE = new MutableCallSite(constant(0));
    static final VolatileCallSite VOLATILE = new VolatileCallSite(constant(0));
    static final MutableCallSite WATCHED = new MutableCallSite(constant(0));
    static final SwitchPoint POINT = new SwitchPoint();
    static final MethodHandle CALL_MUTABLE = MUTABLE.dynamicInvoker();
    static final MethodHandle CALL_VOLATILE = VOLATILE.dynamicInvoker();
    static final MethodHandle CALL_WATCHED = WATCHED.dynamicInvoker();
    static final MethodHandle CALL_GUARDED = POINT.guardWithTest(constant(0), constant(1));
    static final int ROUNDS = 40_000;

    public static class Animal {
        public int legs() {
            return 4;
        }
    }

    public static class Bird extends Animal {
        @Override
        public int legs() {
            return 2;
        }
    }

    public static class Vehicle {
        public int wheels() {
            return 4;
        }
    }

    public static class Cycle extends Vehicle {
        @Override
        public int wheels() {
            return 2;
        }
    }

    static Animal animal = new Animal();
    static volatile Vehicle vehicle = new Vehicle();

    static MethodHandle constant(int value) {
        return MethodHandles.constant(int.class, value);
    }

    /** The verifier would load a class that the code names. */
    static Object make(String name) throws ReflectiveOperationException {
        return Class.forName("compiled.Assumptions$" + name).getConstructor().newInstance();
    }

    /** The sites change so often that the compiler gives up on them, inside this one frame. */
    static long changingSites() throws Throwable {
        long sum = 0;
        for (int i = 1; i <= 20 * ROUNDS; i++) {
            sum += (int) CALL_MUTABLE.invokeExact() + 100 * (int) CALL_VOLATILE.invokeExact();
            if (i % ROUNDS == 0) {
                MUTABLE.setTarget(constant(i / ROUNDS));
                VOLATILE.setTarget(constant(-i / ROUNDS));
                sum += (int) CALL_MUTABLE.invokeExact();
            }
        }
        return sum;
    }

    /** Its caller's frame is compiled, and relies on the hierarchy before and after. */
    static void perhapsLoadBird(int round) throws ReflectiveOperationException {
        if (round == 3 * ROUNDS) {
            animal = (Animal) make("Bird");
        }
    }

    static int countLegs() throws ReflectiveOperationException {
        int legs = 0;
        for (int i = 0; i < 4 * ROUNDS; i++) {
            perhapsLoadBird(i);
            legs += animal.legs();
        }
        return legs;
    }

    /** A class of Java 8 may assign to its final fields in any method. */
    static IntSupplier reassigner() throws ReflectiveOperationException {
        Assembler loader = new Assembler("old", V1_8, Assumptions.class.getClassLoader());
        loader.open("Counter", Assembler.OBJECT, "java/util/function/IntSupplier")
                .field(ACC_STATIC | ACC_FINAL, "count", "I")
                .method(ACC_PUBLIC, "getAsInt", "()I", code -> {
                    code.visitFieldInsn(GETSTATIC, "Counter", "count", "I");
                    code.visitInsn(ICONST_1);
                    code.visitInsn(IADD);
                    code.visitInsn(DUP);
                    code.visitFieldInsn(PUTSTATIC, "Counter", "count", "I");
                    code.visitInsn(IRETURN);
                });
        return (IntSupplier) Class.forName("Counter", true, loader).getConstructor().newInstance();
    }

    public static void main(String[] args) throws Throwable {
        show("sites", changingSites());
        show("legs", countLegs());

        Thread spinner = Threads.start("spinner", () -> {
            while ((int) CALL_WATCHED.invokeExact() == 0) {}
            while ((int) CALL_GUARDED.invokeExact() == 0) {}
            while (vehicle.wheels() == 4) {}
        });
        Thread.sleep(100);
        WATCHED.setTarget(constant(1));
        MutableCallSite.syncAll(new MutableCallSite[] {WATCHED});
        Thread.sleep(100);
        SwitchPoint.invalidateAll(new SwitchPoint[] {POINT});
        Thread.sleep(100);
        vehicle = (Vehicle) make("Cycle");
        spinner.join();
        show("the other thread saw all three");

        IntSupplier counter = reassigner();
        long sum = 0;
        for (int i = 0; i < 10 * ROUNDS; i++) {
            sum += counter.getAsInt();
        }
        show("reassigned final", sum);
    }
}
