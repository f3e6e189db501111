import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;

/** Maps, lists and queues of boxed numbers. */
public class Containers {
    public static void main(String[] args) {
        Random random = new Random(1);
        long checksum = 0;
        for (int round = 0; round < 5; round++) {
            Map<Integer, List<Integer>> groups = new HashMap<>();
            NavigableMap<Integer, Integer> counts = new TreeMap<>();
            Queue<Integer> smallest = new PriorityQueue<>();
            for (int i = 0; i < 20_000; i++) {
                int value = random.nextInt(100_000);
                groups.computeIfAbsent(value % 500, key -> new ArrayList<>()).add(value);
                counts.merge(value % 2000, 1, Integer::sum);
                smallest.add(value);
                if (smallest.size() > 100) {
                    checksum += smallest.remove();
                }
            }
            for (List<Integer> group : groups.values()) {
                Collections.sort(group);
                checksum += group.hashCode() + new HashSet<>(group).size() + counts.floorKey(group.get(0));
            }
        }
        System.out.println(checksum);
    }
}
