// stress: -XX:+GCStress
package startup;

public class Hello {
    public static void main(String[] args) {
        System.out.println("Hello");
        System.err.println(args.length);
    }
}
