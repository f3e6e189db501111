// flags: -Xmx32m
package memory;

import static support.Show.show;

import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedList;
import java.util.Objects;
import java.util.Random;
import support.Threads;

/** A changing graph keeps its contents and identity hashes through many collections. */
public class Survival {
    static final class Node {
        final int id;
        final long[] data;
        final int hash;
        Node left;
        Object right;

        Node(int id) {
            this.id = id;
            data = new long[id % 1009 == 0 ? 20_000 : id % 200];
            Arrays.fill(data, 0, Math.min(data.length, 3), id);
            hash = id % 3 == 0 ? hashCode() : 0;
        }

        long checksum() {
            if (hash != 0 && hash != hashCode()) {
                throw new AssertionError("the hash moved");
            }
            long own = id + (data.length == 0 ? 0 : data[0] * data.length);
            return own + (left == null ? 0 : 31 * left.checksum()) + Objects.hashCode(right);
        }
    }

    public static void main(String[] args) throws Exception {
        long[] sums = new long[3];
        Threads.race(sums.length, index -> {
            Random random = new Random(index);
            Node[] table = new Node[700];
            Arrays.setAll(table, Node::new);
            for (int i = 0; i < 40_000; i++) {
                Node fresh = new Node(i);
                int slot = random.nextInt(table.length);
                switch (i % 8) {
                    case 0 -> table[slot] = fresh;
                    case 1, 2 -> table[slot].left = fresh;
                    case 3 -> table[slot].right = Integer.toString(i);
                    case 4 -> System.arraycopy(new Node[] {fresh}, 0, table, slot, 1);
                    default -> table = i % 1000 == 5 ? table.clone() : table;
                }
            }
            sums[index] = Arrays.stream(table).mapToLong(Node::checksum).sum();
        });
        show("checksums", sums);
        LinkedList<Integer> chain = new LinkedList<>(Collections.nCopies(200_000, 1));
        System.gc();
        show("a long chain", chain.size(), chain.getLast());
    }
}
