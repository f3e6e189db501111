import java.util.Arrays;
import java.util.Random;

/** A sieve, an edit distance and a sort. */
public class ArrayLoops {
    static int countPrimes(int limit) {
        boolean[] composite = new boolean[limit];
        int count = 0;
        for (int i = 2; i < limit; i++) {
            if (!composite[i]) {
                count++;
                for (int multiple = 2 * i; multiple < limit; multiple += i) {
                    composite[multiple] = true;
                }
            }
        }
        return count;
    }

    static int editDistance(int[] a, int[] b) {
        int[][] cost = new int[a.length + 1][b.length + 1];
        for (int i = 0; i <= a.length; i++) {
            for (int j = 0; j <= b.length; j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                } else {
                    int replace = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
                    cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
                }
            }
        }
        return cost[a.length][b.length];
    }

    static void insertionSort(int[] values) {
        for (int i = 1; i < values.length; i++) {
            int value = values[i];
            int j = i;
            for (; j > 0 && values[j - 1] > value; j--) {
                values[j] = values[j - 1];
            }
            values[j] = value;
        }
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        int[] values = random.ints(8000).toArray();
        insertionSort(values);
        int distance = editDistance(random.ints(1500, 0, 4).toArray(), random.ints(1500, 0, 4).toArray());
        System.out.println(countPrimes(6_000_000) + " " + distance + " " + Arrays.hashCode(values));
    }
}
