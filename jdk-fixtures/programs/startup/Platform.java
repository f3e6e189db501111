package startup;

import static support.Show.show;

import java.io.DataInputStream;
import java.io.InputStream;
import java.util.List;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import sun.misc.Unsafe;

/** What the start-up phases leave behind: loaders, modules, threads and properties. */
@SuppressWarnings("deprecation")
public class Platform {
    public static void main(String[] args) throws Exception {
        for (ClassLoader loader = Platform.class.getClassLoader(); loader != null; loader = loader.getParent()) {
            show("loader", loader.getName(), loader.getClass().getName(), loader.isRegisteredAsParallelCapable());
        }
        for (Class<?> type : List.of(int.class, String[].class, java.sql.Date.class, Platform[].class, Unsafe.class)) {
            ClassLoader loader = type.getClassLoader();
            show("module", type, type.getModule().getName(), type.getPackageName(), loader == null ? null : loader.getName());
        }
        show("boot layer", new TreeSet<>(ModuleLayer.boot().modules().stream().map(Module::getName).toList()));
        Module base = Object.class.getModule();
        show("exports", base.isExported("java.lang"), base.isOpen("java.lang"), base.isExported("jdk.internal.misc"));
        show("package", String.class.getPackage().getName(), String.class.getPackage().isSealed());
        java.lang.reflect.Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> null);
        show("packages after a proxy", java.util.Arrays.stream(Package.getPackages()).allMatch(it -> it != null));
        show("resource", Object.class.getResource("Object.class"));
        try (InputStream in = Object.class.getResourceAsStream("Object.class")) {
            show("magic", Integer.toHexString(new DataInputStream(in).readInt()));
        }
        Thread main = Thread.currentThread();
        show("main", main, main.getId(), main.isDaemon(), main.getState(), main.getThreadGroup().getParent().getName());
        show("context loader", main.getContextClassLoader() == ClassLoader.getSystemClassLoader());
        Set<String> names = Thread.getAllStackTraces().keySet().stream().map(Thread::getName).collect(Collectors.toSet());
        show("threads", names.containsAll(List.of("main", "Reference Handler", "Finalizer", "Signal Dispatcher", "Common-Cleaner")));
        for (String name : List.of("java.version", "java.home", "java.class.version", "java.class.path", "os.name", "os.arch",
                "java.vm.specification.name", "java.vm.specification.version", "java.vm.specification.vendor", "file.encoding",
                "sun.arch.data.model", "sun.cpu.endian", "sun.java.command", "sun.java.launcher", "sun.boot.library.path",
                "java.library.path")) {
            show(name, System.getProperty(name));
        }
        show("runtime", Runtime.version().feature(), Runtime.getRuntime().availableProcessors() > 0);
        show("providers", ServiceLoader.load(java.nio.file.spi.FileSystemProvider.class).stream().map(p -> p.type().getName()).sorted().toList());
        show("assertions", Platform.class.desiredAssertionStatus(), String.class.desiredAssertionStatus());
    }
}
