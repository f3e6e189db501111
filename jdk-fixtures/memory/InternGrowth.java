// HotSpot's table grows in the background, so only its end state is written out here.
// run: -XX:StringTableSize=5000 -- 480000
// expect: buckets: 8192, then 262144
// expect: all threads agree: true
// run: -XX:MethodArea=jdk7 -- 200000
// expect: buckets: 60013, then 60013
// expect: all threads agree: true
// run: -XX:MethodArea=jdk7 -XX:StringTableSize=10007 -- 50000
// expect: buckets: 10007, then 10007
// expect: all threads agree: true
// run: -XX:MethodArea=jdk6 -XX:StringTableSize=10007 -- 20000
// expect: buckets: 1009, then 1009
// expect: all threads agree: true
import java.util.stream.IntStream;

public class InternGrowth {
    public static void main(String[] args) throws Exception {
        long before = Lab.stringTable("buckets");
        String[][] words = new String[2][Integer.parseInt(args[0])];
        Thread[] threads = new Thread[words.length];
        for (int t = 0; t < threads.length; t++) {
            String[] own = words[t];
            threads[t] = new Thread(() -> java.util.Arrays.setAll(own, i -> Integer.toString(i, 36).intern()));
            threads[t].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        Lab.exact("buckets", before + ", then " + Lab.stringTable("buckets"));
        Lab.exact("all threads agree", IntStream.range(0, words[0].length).allMatch(i -> words[0][i] == words[1][i]));
    }
}
