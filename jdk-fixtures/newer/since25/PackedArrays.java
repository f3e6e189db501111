// flags: -XX:-PrintWarnings -XX:-UseCompressedClassPointers -Xlog:disable
// stress: -XX:GCStressInterval=5000
package since25;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.zip.CRC32;

/** Under these flags narrow elements start at offset 20 and wide ones at 24. Each way to an element must agree. */
public class PackedArrays {
    static long round(int seed) {
        byte[] bytes = ("text " + seed + " of some length").getBytes(StandardCharsets.UTF_8);
        char[] chars = new String(bytes, StandardCharsets.UTF_8).toCharArray();
        int[] ints = {seed, bytes[5], chars[6]};
        long[] longs = {seed, ByteBuffer.wrap(bytes).getLong(3), Array.getInt(ints, 2)};
        double[] doubles = new double[5];
        Arrays.fill(doubles, 1, 4, seed);
        Object[] objects = {bytes.clone(), Arrays.copyOf(longs, 4), null};
        System.arraycopy(objects, 0, objects, 1, 2);
        CRC32 checksum = new CRC32();
        checksum.update(bytes);
        return checksum.getValue() + Arrays.deepHashCode(objects) + Arrays.hashCode(doubles)
                + new AtomicLongArray(longs).addAndGet(1, 7) + Arrays.hashCode((byte[]) new AtomicReferenceArray<>(objects).get(1))
                + Arrays.mismatch(ints, new int[] {seed, bytes[5], 0});
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int seed = 0; seed < 3000; seed++) {
            sum = 31 * sum + round(seed);
        }
        System.out.println(sum);
    }
}
