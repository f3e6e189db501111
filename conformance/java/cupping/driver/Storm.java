package cupping.driver;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * Threads that keep rewiring large graphs while they make garbage, which any collector must survive.
 *
 * <p>Each thread has a graph of its own, and a model of it in numbers that no collector touches. A node's edges must
 * lead where the model says, and its cargo, identity hash and weak reference must stay what they were. Threads also
 * hand each other nodes, which are checked and left out of the checksum, since who gets which depends on timing.
 */
final class Storm extends Thread {
    private static final int EDGES = 3;
    private static final int LONGEST_CARGO = 24;
    /** With one node in so many comes an array that is large enough for a region of its own in G1. */
    private static final int LARGE_ODDS = 4096;
    private static final int LARGE_LENGTH = 140_000;
    /** How many nodes one bulk copy moves. */
    private static final int RUN = 24;

    private final Random random;
    private final int steps;
    private final AtomicReferenceArray<Node> mailboxes;
    private final Node[] nodes;
    /** The number of the node in each place of {@link #nodes}. */
    private final int[] numbers;
    private int made;
    private int[] large;
    private int madeBeforeLarge;
    private String result = "unfinished";

    private Storm(long seed, int size, int steps, AtomicReferenceArray<Node> mailboxes) {
        this.random = new Random(seed);
        this.steps = steps;
        this.mailboxes = mailboxes;
        this.nodes = new Node[size + RUN];
        this.numbers = new int[nodes.length];
    }

    /** Gives each thread's checksum, or what it found broken. */
    static String rage(int threads, int nodes, int steps, int seed) throws InterruptedException {
        AtomicReferenceArray<Node> mailboxes = new AtomicReferenceArray<>(16);
        Storm[] storms = new Storm[threads];
        for (int i = 0; i < threads; i++) {
            storms[i] = new Storm(seed * 31L + i, nodes / threads, steps / threads, mailboxes);
            storms[i].start();
        }
        String[] results = new String[threads];
        for (int i = 0; i < threads; i++) {
            storms[i].join();
            results[i] = storms[i].result;
        }
        return Arrays.toString(results);
    }

    @Override
    public void run() {
        try {
            for (int place = 0; place < nodes.length; place++) {
                replace(place);
            }
            for (int i = 0; i < steps; i++) {
                step(random.nextInt(nodes.length - RUN), random.nextInt(nodes.length - RUN));
            }
            long checksum = 0;
            for (int place = 0; place < nodes.length; place++) {
                checksum = checksum * 31 + at(place).number;
                for (int edge = 0; edge < EDGES; edge++) {
                    checksum = checksum * 31 + nodes[place].targets[edge];
                }
            }
            result = Long.toHexString(checksum);
        } catch (RuntimeException | OutOfMemoryError broken) {
            result = broken.toString();
        }
    }

    private void step(int place, int other) {
        int edge = random.nextInt(EDGES);
        switch (random.nextInt(10)) {
            case 0:
            case 1:
                replace(place);
                break;
            case 2:
            case 3:
                at(place).link(edge, at(other));
                break;
            case 4:
                // The only reference to a node moves, perhaps from where a marker has not been to where it has.
                Node moved = at(place).edges[edge];
                nodes[place].link(edge, null);
                at(other).link(edge, moved);
                break;
            case 5:
                synchronized (at(place)) {
                    nodes[place].link(edge, node());
                }
                break;
            case 6:
                at(place).edges = nodes[place].edges.clone();
                break;
            case 7:
                if (edge == 0 && place % 8 == 0) {
                    System.arraycopy(nodes, place, nodes, other, RUN);
                    System.arraycopy(numbers, place, numbers, other, RUN);
                }
                break;
            case 8:
                at(place).hash = System.identityHashCode(nodes[place]);
                nodes[place].self = new WeakReference<>(nodes[place]);
                break;
            default:
                Node letter = node();
                letter.link(edge, node());
                Node received = mailboxes.getAndSet(place % mailboxes.length(), letter);
                if (received != null) {
                    received.check();
                }
        }
    }

    /** The old node may live on behind an edge. It loses its own, which bounds what is alive. */
    private void replace(int place) {
        for (int edge = 0; edge < EDGES && nodes[place] != null; edge++) {
            nodes[place].link(edge, null);
        }
        nodes[place] = node();
        numbers[place] = made;
    }

    private Node node() {
        if (random.nextInt(LARGE_ODDS) == 0) {
            require(large == null || large[LARGE_LENGTH - 1] == madeBeforeLarge, "a large array has changed");
            large = new int[LARGE_LENGTH];
            large[LARGE_LENGTH - 1] = madeBeforeLarge = made;
        }
        return new Node(++made, 1 + random.nextInt(LONGEST_CARGO));
    }

    private Node at(int place) {
        require(nodes[place].number == numbers[place], "an array holds another node");
        nodes[place].check();
        return nodes[place];
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalStateException(otherwise);
        }
    }

    private static final class Node {
        final int number;
        final int[] cargo;
        /** The number of the node behind each edge, or 0. */
        final int[] targets = new int[EDGES];
        Node[] edges = new Node[EDGES];
        int hash;
        WeakReference<Node> self;

        Node(int number, int length) {
            this.number = number;
            cargo = new int[length];
            cargo[length - 1] = number;
        }

        void link(int edge, Node target) {
            edges[edge] = target;
            targets[edge] = target == null ? 0 : target.number;
        }

        void check() {
            require(cargo[cargo.length - 1] == number, "a node's array has changed");
            for (int edge = 0; edge < EDGES; edge++) {
                Node target = edges[edge];
                require(targets[edge] == (target == null ? 0 : target.cargo[target.cargo.length - 1]), "an edge has moved");
            }
            require(self == null || hash == System.identityHashCode(this), "an identity hash has changed");
            require(self == null || self.get() == this, "a weak reference has lost a live node");
        }
    }
}
