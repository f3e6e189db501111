/** Allocates 40 MB, and keeps none of it. */
public class Litter {
    public static void main(String[] args) {
        for (int i = 0; i < 40_000; i++) {
            Lab.sink = new byte[1024];
        }
        System.out.println("allocated");
    }
}
