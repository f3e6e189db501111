/** Runs until its standard input ends. */
public class Waiting {
    public static void main(String[] args) throws Exception {
        System.out.println("waiting");
        System.in.readAllBytes();
        System.out.println("finished");
    }
}
