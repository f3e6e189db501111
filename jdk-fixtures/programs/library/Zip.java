package library;

import static support.Show.attempt;
import static support.Show.show;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.nio.file.FileSystem;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

public class Zip {
    public static void main(String[] args) throws Exception {
        byte[] data = IntStream.range(0, 3000).mapToObj(i -> "line " + i * i % 97).collect(Collectors.joining("\n")).getBytes(StandardCharsets.UTF_8);
        for (Checksum checksum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            checksum.update(data);
            checksum.update(7);
            checksum.update(ByteBuffer.allocateDirect(100).put(data, 0, 100).flip());
            show(checksum.getClass().getSimpleName(), checksum.getValue());
        }
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(data);
        }
        byte[] bytes = packed.toByteArray();
        show("gzip", bytes.length, Arrays.equals(data, new GZIPInputStream(new ByteArrayInputStream(bytes)).readAllBytes()));
        bytes[10] |= 6;
        attempt("damaged", () -> new GZIPInputStream(new ByteArrayInputStream(bytes)).readAllBytes().length);

        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        File file = new File("archive.jar");
        try (JarOutputStream out = new JarOutputStream(new FileOutputStream(file), manifest)) {
            for (String name : List.of("a.txt", "folder/\u676f.txt")) {
                out.putNextEntry(new JarEntry(name));
                out.write(data);
            }
        }
        try (FileSystem zip = FileSystems.newFileSystem(file.toPath())) {
            Files.writeString(zip.getPath("added"), "by the file system");
        }
        try (JarFile jar = new JarFile(file); URLClassLoader loader = new URLClassLoader(new URL[] {file.toURI().toURL()}, null)) {
            jar.stream().forEach(entry -> show("entry", entry.getName().length(), entry.getSize(), entry.getCrc()));
            show("resource", new String(loader.getResourceAsStream("added").readAllBytes()), jar.getManifest().getMainAttributes().entrySet());
        }
        show("deleted", file.delete());
    }
}
