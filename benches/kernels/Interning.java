import java.util.ArrayList;
import java.util.List;

/** Interns words of which many repeat, and keeps some. */
public class Interning {
    public static void main(String[] args) {
        List<String> kept = new ArrayList<>();
        long same = 0;
        for (int i = 0; i < 600_000; i++) {
            String word = "word" + i * 7919L % 150_000;
            String shared = word.intern();
            same += shared.length();
            if (i % 3 == 0) {
                kept.add(shared);
            }
        }
        System.out.println(same + kept.size());
    }
}
