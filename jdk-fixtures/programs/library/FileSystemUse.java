package library;

import static support.Show.attempt;
import static support.Show.check;
import static support.Show.show;

import java.io.FileInputStream;
import java.io.FileReader;
import java.io.FileWriter;
import java.io.RandomAccessFile;
import java.io.Reader;
import java.io.Writer;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchService;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;

public class FileSystemUse {
    public static void main(String[] args) throws Exception {
        Path root = Path.of("work");
        Files.createDirectories(root.resolve("with space"));
        Path notes = Files.writeString(root.resolve("notes.txt"), "one\r\ncaf\u00e9\n");
        Files.write(notes, List.of("three"), StandardOpenOption.APPEND);
        show("read", Files.size(notes), Files.readAllLines(notes).stream().map(String::length).toList());
        Files.move(Files.copy(notes, root.resolve("copy")), root.resolve("with space/moved"), StandardCopyOption.ATOMIC_MOVE);
        Path link = Files.createSymbolicLink(root.resolve("link"), Path.of("notes.txt"));
        Files.setPosixFilePermissions(notes, PosixFilePermissions.fromString("rw-r-----"));
        Files.setLastModifiedTime(notes, FileTime.fromMillis(86_400_000));
        PosixFileAttributes attributes = Files.readAttributes(link, PosixFileAttributes.class);
        show("attributes", PosixFilePermissions.toString(attributes.permissions()), attributes.lastModifiedTime(), Files.isSameFile(link, notes));
        try (RandomAccessFile file = new RandomAccessFile("work/data", "rw")) {
            file.seek(1000);
            file.writeDouble(0.1);
            file.writeUTF("\0");
            file.seek(1000);
            show("random access", file.length(), file.readDouble(), file.readUTF().length(), file.read());
        }
        try (Writer writer = new FileWriter("work/old"); Reader reader = new FileReader("work/old")) {
            writer.append("old style").flush();
            show("streams", (char) reader.read(), reader.skip(3), reader.ready(), new TreeSet<>(List.of(root.toFile().list())));
        }
        attempt("missing", () -> Files.size(root.resolve("missing")));
        attempt("exists", () -> Files.createFile(notes));
        attempt("a folder", () -> new FileInputStream("work"));
        check("not empty", () -> Files.delete(root));
        try (WatchService watcher = root.getFileSystem().newWatchService()) {
            root.register(watcher, StandardWatchEventKinds.ENTRY_CREATE);
            Files.createFile(root.resolve("watched"));
            show("watch", watcher.take().pollEvents().get(0).context());
        }
        try (Stream<Path> all = Files.walk(root)) {
            all.sorted(Comparator.reverseOrder()).forEach(path -> show("delete", path, path.toFile().delete()));
        }
        show("image", Files.size(Path.of(URI.create("jrt:/java.base/java/lang/Object.class"))));
    }
}
