package shop;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.Supplier;

// The tests put their edits in place of the comments that are in capitals.
public class Cart {
    enum Size { SMALL, LARGE }

    private final List<Runnable> steps = new ArrayList<>();
    private int count;

    int total(int[] prices, Size size) {
        int sum = 0;
        /* FIRST */
        for (int price : prices) {
            /* IN_LOOP */
            if (price > 100) {
                sum += price / 2;
            } else if (price > 0) {
                sum += price;
            }
        }
        try {
            switch (size) {
                case SMALL -> sum += 1;
                case LARGE -> sum /= count;
            }
        } catch (ArithmeticException empty) {
            sum = -1;
        } finally {
            count++;
        }
        while (sum > 1000) {
            sum -= 7;
        }
        return sum;
    }

    String plan(String name) {
        /* BEFORE_OTHERS */
        steps.add(() -> System.out.println("one"));
        steps.add(() -> {
            Supplier<IntSupplier> outer = () -> () -> count;
            /* IN_LAMBDA */
            System.out.println(outer.get().getAsInt());
        });
        steps.add(new Runnable() {
            @Override
            public void run() {
                /* IN_CLASS */
                steps.add(new Runnable() {
                    @Override
                    public void run() {
                        System.out.println("inner " + name);
                    }
                });
            }
        });
        /* BETWEEN_OTHERS */
        steps.add(() -> System.out.println("three"));
        steps.add(new Runnable() {
            @Override
            public void run() {
                count = 2;
            }
        });
        class Note {
            @Override
            public String toString() {
                return "for " + name;
            }
        }
        return name + new Note();
    }

    Runnable last() {
        return () -> count--;
    }
}
