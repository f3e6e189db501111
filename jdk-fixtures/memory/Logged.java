// compare: -Xms20m -Xmx20m -Xmn10m
/** One young and one full collection, and a class that comes and goes, for the tests of the logs. */
public class Logged {
    public static void main(String[] args) {
        new Forge().defineEmpty(0);
        for (int i = 0; i < 10; i++) {
            Lab.sink = new byte[Lab.M];
        }
        System.gc();
        Lab.exact("done", true);
    }
}
