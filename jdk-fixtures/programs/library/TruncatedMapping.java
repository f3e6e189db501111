package library;

import static java.nio.file.StandardOpenOption.*;
import static support.Show.show;

import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import support.Show;

/** Touching a mapping beyond the end of its file throws, a little later, and the mapping works again once the file has grown. */
public class TruncatedMapping {
    static final int SIZE = 1 << 16;
    static volatile long sink;

    static long sum(MappedByteBuffer buffer) {
        long sum = 0;
        for (int i = 0; i < 256; i += 8) {
            sum += buffer.getLong(i);
        }
        return sum;
    }

    static void touch(String label, Show.Action action) throws Throwable {
        try {
            action.run();
            Thread.sleep(1);
            show(label, "no error");
        } catch (InternalError e) {
            show(label, e.getMessage().contains("unsafe memory access"));
        }
    }

    public static void main(String[] args) throws Throwable {
        try (FileChannel file = FileChannel.open(Path.of("mapped"), CREATE, READ, WRITE)) {
            MappedByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            for (int i = 0; i < 20_000; i++) {
                sink += sum(buffer);
            }
            file.truncate(0);
            touch("read", () -> sink = buffer.get(0));
            touch("read again", () -> sink = buffer.get(0));
            touch("write", () -> buffer.putInt(4096, 1));
            touch("hot", () -> sink = sum(buffer));
            touch("bulk", () -> buffer.get(0, new byte[SIZE]));
            file.write(java.nio.ByteBuffer.wrap(new byte[] {42}), 0);
            touch("grown", () -> show("value", buffer.get(0)));
        }
    }
}
