// stress: -XX:GCStressInterval=50
package instructions;

import static support.Show.show;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;

public class ArraysAndCasts {
    public static void main(String[] args) {
        Object[] values = {null, "s", 1, new int[0], new int[0][], new String[0], new Object[0], new Integer[0][], new ArrayList<?>[0], Thread.State.NEW};
        for (Object value : values) {
            show("instanceof", value instanceof Object[], value instanceof Object[][], value instanceof int[], value instanceof Cloneable,
                value instanceof Serializable[], value instanceof Comparable<?>, value instanceof Number[][], value instanceof Collection<?>[],
                value instanceof Cloneable[], value instanceof Enum<?>);
        }
        show("defaults", new boolean[1], new byte[1], new short[1], new long[1], new float[1], new double[1], new String[1]);
        show("dimensions", new int[2][1][2], new long[2][0][5], new String[1][2][]);
        int[][] grid = {{1, 2}, {3}};
        int[][] copy = grid.clone();
        show("clone", copy != grid, copy[0] == grid[0], copy.getClass());
        long[] longs = {1, 2, 3, 4, 5, 6};
        System.arraycopy(longs, 0, longs, 1, 4);
        show("overlap up", longs);
        System.arraycopy(longs, 2, longs, 0, 4);
        show("overlap down", longs);
        String[] strings = new String[4];
        try {
            System.arraycopy(new Object[] {"a", null, 3, "d"}, 0, strings, 0, 4);
        } catch (ArrayStoreException e) {
            show("partly copied", strings, e);
        }
        byte[] bytes = {(byte) 200};
        char[] chars = {65535};
        short[] shorts = {(short) 40000};
        show("extension", bytes[0] + 0, chars[0] + 0, shorts[0] + 0, ++bytes[0], (int) ++chars[0], shorts[0] >>>= 1);
    }
}
