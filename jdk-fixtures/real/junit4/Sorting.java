import static org.junit.Assert.*;

import java.util.*;
import java.util.stream.IntStream;
import org.junit.*;
import org.junit.rules.TemporaryFolder;
import org.junit.runner.RunWith;
import org.junit.runners.*;

/** Some cases fail on purpose, so that the runner reports them with their stack traces. */
@RunWith(Parameterized.class)
public class Sorting {
    @Rule public TemporaryFolder folder = new TemporaryFolder();
    @Parameterized.Parameter public int size;

    @Parameterized.Parameters(name = "{0} items")
    public static List<Integer> sizes() {
        return IntStream.range(0, 300).boxed().toList();
    }

    @Test(timeout = 600_000)
    public void treeAndArrayAgree() {
        List<Integer> items = new ArrayList<>(new Random(size).ints(10L * size).distinct().boxed().toList());
        TreeSet<Integer> tree = new TreeSet<>(items);
        Collections.sort(items);
        assertEquals(items, List.copyOf(tree));
    }

    @Test(expected = IndexOutOfBoundsException.class)
    public void endIsOutside() {
        Collections.nCopies(size, "").get(size);
    }

    @Test
    public void oneSizeFails() throws Exception {
        Assume.assumeTrue(folder.newFile().exists() && size % 2 == 0);
        assertNotEquals(2, size);
    }
}
