import java.io.InputStream;
import java.net.*;
import java.nio.file.*;
import java.security.KeyStore;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.*;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.util.net.*;
import org.apache.tomcat.util.scan.StandardJarScanner;

/**
 * Serves a JSP on loopback, over HTTP and TLS, to clients that check every answer. With a number of requests as its
 * argument, it also prints the memory in use after each tenth of them.
 */
public class Serve {
    static final int CLIENTS = 8;
    /** The default caches would go on filling for the whole run. */
    static final int CACHED_SESSIONS = 16;
    static final String PASSWORD = "password";

    public static void main(String[] args) throws Exception {
        KeyStore keys = newKeys();
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("scratch");
        List<Connector> connectors = List.of(connector(null), connector(keys));
        connectors.forEach(tomcat.getService()::addConnector);
        var site = tomcat.addWebapp("", Path.of("site").toAbsolutePath().toString());
        ((StandardJarScanner) site.getJarScanner()).setScanClassPath(false);
        tomcat.start();

        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(keys);
        javax.net.ssl.SSLContext tls = javax.net.ssl.SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        tls.getClientSessionContext().setSessionCacheSize(CACHED_SESSIONS);
        HttpsURLConnection.setDefaultSSLSocketFactory(tls.getSocketFactory());

        int requests = args.length > 0 ? Integer.parseInt(args[0]) : 4000;
        AtomicInteger right = new AtomicInteger();
        ExecutorService clients = Executors.newFixedThreadPool(CLIENTS);
        for (int tenth = 0; tenth < 10; tenth++) {
            List<Callable<Object>> batch = new ArrayList<>();
            for (int i = 0; i < requests / 10; i++) {
                int n = tenth * requests / 10 + i;
                batch.add(() -> right.addAndGet(isRight(connectors.get(n % 2), n) ? 1 : 0));
            }
            for (Future<Object> answer : clients.invokeAll(batch)) {
                answer.get();
            }
            if (args.length > 0) {
                printMemory();
            }
        }
        System.out.println(right + " of " + requests + " answers were right");
        clients.shutdown();
        tomcat.stop();
        tomcat.destroy();
    }

    static KeyStore newKeys() throws Exception {
        Path file = Path.of("scratch/keys.p12");
        String options = "-genkeypair -keyalg EC -dname CN=localhost -ext san=ip:127.0.0.1 -storepass " + PASSWORD;
        var keytool = Class.forName("sun.security.tools.keytool.Main").getMethod("main", String[].class);
        keytool.invoke(null, (Object) (options + " -keystore " + file).split(" "));
        return KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    }

    static Connector connector(KeyStore keys) {
        Connector connector = new Connector();
        connector.setPort(0);
        connector.setProperty("address", "127.0.0.1");
        if (keys != null) {
            SSLHostConfig host = new SSLHostConfig();
            var certificate = new SSLHostConfigCertificate(host, SSLHostConfigCertificate.Type.EC);
            certificate.setCertificateKeystore(keys);
            certificate.setCertificateKeystorePassword(PASSWORD);
            host.setSessionCacheSize(CACHED_SESSIONS);
            host.addCertificate(certificate);
            connector.addSslHostConfig(host);
            connector.setProperty("SSLEnabled", "true");
            connector.setScheme("https");
        }
        return connector;
    }

    static boolean isRight(Connector connector, int n) throws Exception {
        URI page = new URI(connector.getScheme(), null, "127.0.0.1", connector.getLocalPort(), "/sum.jsp", "n=" + n, null);
        try (InputStream answer = page.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            String expected = connector.getScheme() + ":" + 2 * n + ":" + n % 100 * (n % 100 + 1) / 2;
            return new String(answer.readAllBytes(), "UTF-8").strip().equals(expected);
        }
    }

    static void printMemory() throws Exception {
        System.gc();
        long live = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        String pages = Files.readString(Path.of("/proc/self/statm")).split(" ")[1];
        System.out.println("live " + (live >> 10) + " KB, resident " + 4 * Long.parseLong(pages) + " KB");
    }
}
