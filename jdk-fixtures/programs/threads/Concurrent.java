package threads;

import static support.Show.attempt;
import static support.Show.show;

import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.RecursiveTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;
import java.util.stream.IntStream;
import support.Threads;

/** java.util.concurrent under contention. */
public class Concurrent {
    static long guarded;

    static class Fibonacci extends RecursiveTask<Integer> {
        private static final long serialVersionUID = 1;
        final int n;

        Fibonacci(int n) {
            this.n = n;
        }

        @Override
        protected Integer compute() {
            if (n < 2) {
                return n;
            }
            ForkJoinTask<Integer> other = new Fibonacci(n - 1).fork();
            return new Fibonacci(n - 2).compute() + other.join();
        }
    }

    public static void main(String[] args) throws Exception {
        for (Lock lock : List.of(new ReentrantLock(), new ReentrantLock(true), new ReentrantReadWriteLock().writeLock(), new StampedLock().asWriteLock())) {
            Threads.race(4, index -> {
                for (int i = 0; i < 500; i++) {
                    lock.lock();
                    guarded += i;
                    lock.unlock();
                }
            });
            show(lock.getClass().getSimpleName(), guarded);
        }
        Map<Integer, Integer> hashed = new ConcurrentHashMap<>();
        Map<Integer, Integer> ordered = new ConcurrentSkipListMap<>();
        LongAdder adder = new LongAdder();
        AtomicReference<BigInteger> boxed = new AtomicReference<>(BigInteger.ZERO);
        Threads.race(4, index -> {
            for (int i = 0; i < 1500; i++) {
                hashed.merge(i * 31 % 1000, index, Integer::sum);
                ordered.merge(i * 31 % 1000, index, Integer::sum);
                adder.add(i);
                boxed.updateAndGet(BigInteger.ONE::add);
            }
        });
        show("maps", hashed.equals(ordered), hashed.hashCode(), adder, boxed);
        List<BlockingQueue<Integer>> queues = List.of(new ArrayBlockingQueue<>(4), new LinkedBlockingQueue<>(), new SynchronousQueue<>(), new LinkedTransferQueue<>());
        for (BlockingQueue<Integer> queue : queues) {
            adder.reset();
            Threads.race(4, index -> {
                for (int i = 0; i < 300; i++) {
                    if (index < 2) {
                        queue.put(i);
                    } else {
                        adder.add(queue.take());
                    }
                }
            });
            show(queue.getClass().getSimpleName(), adder);
        }
        AtomicInteger trips = new AtomicInteger();
        CyclicBarrier barrier = new CyclicBarrier(3, trips::incrementAndGet);
        Semaphore permits = new Semaphore(2);
        Threads.race(3, index -> {
            for (int i = 0; i < 50; i++) {
                permits.acquire();
                permits.release();
                barrier.await();
            }
        });
        show("barrier", trips, permits.availablePermits());
        show("fork and join", new ForkJoinPool(3).invoke(new Fibonacci(18)), IntStream.range(0, 10_000).parallel().mapToLong(i -> (long) i * i).sum());
        ScheduledExecutorService pool = Executors.newScheduledThreadPool(3);
        CompletableFuture<Integer> six = CompletableFuture.supplyAsync(() -> 6, pool);
        show("futures", six.thenCombineAsync(six.thenApplyAsync(n -> n + 1), (a, b) -> a * b, pool).get(), pool.schedule(() -> "later", 5, TimeUnit.MILLISECONDS).get());
        attempt("failure", () -> pool.submit(() -> Integer.parseInt("x")).get());
        attempt("timeout", () -> new CompletableFuture<>().get(2, TimeUnit.MILLISECONDS));
        pool.shutdown();
        show("terminated", pool.awaitTermination(1, TimeUnit.MINUTES));
    }
}
