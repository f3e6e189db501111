package library;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static support.Show.attempt;
import static support.Show.show;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;

public class FileChannels {
    public static void main(String[] args) throws Exception {
        Path path = Path.of("channel");
        try (FileChannel channel = FileChannel.open(path, CREATE, READ, WRITE); FileLock lock = channel.lock(0, 10, false)) {
            ByteBuffer direct = ByteBuffer.allocateDirect(4096).order(ByteOrder.LITTLE_ENDIAN);
            direct.asIntBuffer().put(IntStream.range(0, 1024).toArray());
            show("gather", channel.write(new ByteBuffer[] {direct, ByteBuffer.wrap(new byte[] {1, 2, 3})}), lock.isValid());
            attempt("overlapping lock", () -> channel.tryLock());
            MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 4, 4092);
            long[] swapped = new long[2];
            mapped.asLongBuffer().get(swapped);
            mapped.putDouble(1, Math.PI);
            mapped.force();
            ByteBuffer back = ByteBuffer.allocate(8);
            show("mapped", swapped, channel.read(back, 5), back.getDouble(0), mapped.slice(1, 8).mismatch(back.flip()));
            ByteArrayOutputStream sink = new ByteArrayOutputStream();
            show("transfer", channel.transferTo(4000, 1000, Channels.newChannel(sink)), Arrays.hashCode(sink.toByteArray()), channel.truncate(4096).size());
        }
        try (AsynchronousFileChannel channel = AsynchronousFileChannel.open(path, READ, DELETE_ON_CLOSE)) {
            show("asynchronous", channel.read(ByteBuffer.allocate(100), 4090).get());
        }
        Pipe pipe = Pipe.open();
        try (Selector selector = Selector.open()) {
            pipe.source().configureBlocking(false).register(selector, SelectionKey.OP_READ);
            show("select", selector.selectNow(), pipe.sink().write(ByteBuffer.allocate(3)), selector.select(), selector.wakeup().select());
        }
    }
}
