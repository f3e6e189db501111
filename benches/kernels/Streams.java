import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Pipelines of lambdas and collectors. */
public class Streams {
    record Order(int customer, String product, int cents) {}

    public static void main(String[] args) {
        List<Order> orders = IntStream.range(0, 5000).mapToObj(i -> new Order(i % 97, "product" + i % 13, i * 31 % 1000)).toList();
        long checksum = 0;
        for (int round = 0; round < 30; round++) {
            int least = round;
            Map<String, Integer> totals = orders.stream()
                .filter(order -> order.cents() > least)
                .collect(Collectors.groupingBy(Order::product, Collectors.summingInt(Order::cents)));
            checksum += totals.hashCode();
            checksum += orders.stream().map(Order::customer).distinct().sorted().limit(50).reduce(0, Integer::sum);
            checksum += orders.stream().flatMap(order -> Stream.of(order.cents(), least)).mapToLong(n -> n * 2L).sum();
            checksum += orders.stream().max(Comparator.comparingInt(Order::cents)).orElseThrow().customer();
        }
        System.out.println(checksum);
    }
}
