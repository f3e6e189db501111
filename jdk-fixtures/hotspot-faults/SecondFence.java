/* @test
 * @summary A load passes a store across a full fence, if another full fence follows the load
 * @run main/othervm SecondFence
 */
import java.lang.invoke.*; import java.util.*; import java.util.concurrent.*; import java.util.concurrent.atomic.*;
public class SecondFence {
    int x; int y1, y2, y3, y4, y5, y6, y7, y8, y9, y10, y11, y12, y13, y14, y15; int y; int r0, r1;
    void actor0() { meet(); int v0; x = 1; VarHandle.fullFence(); v0 = y; VarHandle.fullFence(); r0 = v0; }
    void actor1() { meet(); int v1; y = 1; VarHandle.fullFence(); v1 = x; r1 = v1; }
    List<Object> outcome() { return Arrays.asList(new Object[] {r0, r1}); }
    static final List<String> ALLOWED = Arrays.asList("[0, 1]", "[1, 0]", "[1, 1]");
    final AtomicInteger arrived = new AtomicInteger();
    void meet() { arrived.getAndIncrement(); for (int i = 0; i < 200 && arrived.get() < 2; i++) { } }
    static CompletableFuture<?> run(List<SecondFence> races, java.util.function.Consumer<SecondFence> actor) {
        return CompletableFuture.runAsync(() -> races.forEach(actor), task -> new Thread(task).start()); }
    public static void main(String[] args) {
        Map<List<Object>, Integer> seen = new HashMap<>(); long runs = 0, end = System.currentTimeMillis() + 3000;
        for (; runs < (args.length > 0 ? Long.parseLong(args[0]) : 1e7) && System.currentTimeMillis() < end; runs += 5000) {
            List<SecondFence> races = Arrays.asList(new SecondFence[5000]); races.replaceAll(none -> new SecondFence());
            CompletableFuture.allOf(run(races, SecondFence::actor0), run(races, SecondFence::actor1)).join();
            for (SecondFence race : races) seen.merge(race.outcome(), 1, Integer::sum); }
        System.out.println(seen); seen.keySet().removeIf(outcome -> ALLOWED.contains(outcome.toString()));
        if (!seen.isEmpty()) throw new AssertionError("forbidden outcomes in " + runs + " runs: " + seen); }
}
