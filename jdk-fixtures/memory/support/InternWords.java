/** A benchmark: the milliseconds that String.intern takes for 480,000 new words, and then for the same again. */
public class InternWords {
    public static void main(String[] args) {
        String[] words = new String[480_000];
        java.util.Arrays.setAll(words, i -> Long.toString(i * 2_654_435_761L, 36));
        for (String pass : new String[] {"new", "known"}) {
            long start = System.nanoTime();
            for (String word : words) {
                word.intern();
            }
            Lab.exact(pass, (System.nanoTime() - start) / 1_000_000);
        }
    }
}
