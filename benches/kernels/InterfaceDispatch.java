import java.util.Random;

/** Interface calls, default methods and type tests over a mixed array. */
public class InterfaceDispatch {
    interface Shape {
        long area();

        default boolean isLarge() {
            return area() > 500;
        }
    }

    interface Cornered {
        int corners();
    }

    record Circle(int radius) implements Shape {
        @Override
        public long area() {
            return 3L * radius * radius;
        }
    }

    record Rectangle(int width, int height) implements Cornered, Shape {
        @Override
        public long area() {
            return (long) width * height;
        }

        @Override
        public int corners() {
            return 4;
        }
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        Shape[] shapes = new Shape[1000];
        for (int i = 0; i < shapes.length; i++) {
            int size = random.nextInt(40);
            shapes[i] = switch (random.nextInt(3)) {
                case 0 -> new Circle(size);
                case 1 -> new Rectangle(size, 20);
                default -> () -> size;
            };
        }
        long checksum = 0;
        for (int round = 0; round < 4000; round++) {
            for (Shape shape : shapes) {
                checksum += shape.isLarge() ? shape.area() : 1;
                if (shape instanceof Cornered cornered) {
                    checksum += cornered.corners();
                }
            }
        }
        System.out.println(checksum);
    }
}
