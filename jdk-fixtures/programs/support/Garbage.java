package support;

import java.util.function.BooleanSupplier;

/** Waits for what the collector and its helper threads do in their own time. */
public final class Garbage {
    private Garbage() {}

    /** Returns false if the condition never comes to hold. */
    public static boolean collectUntil(BooleanSupplier condition) throws InterruptedException {
        for (int round = 0; round < 100 && !condition.getAsBoolean(); round++) {
            System.gc();
            Thread.sleep(2L * round);
        }
        return condition.getAsBoolean();
    }
}
