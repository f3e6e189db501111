package cupping.driver;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.security.CodeSource;
import java.security.ProtectionDomain;

/** Defines the classes of one case. */
final class CaseLoader extends ClassLoader {
    /** Agents such as JaCoCo pass over classes that come from nowhere. */
    private static final CodeSource CLASS_PATH = CaseLoader.class.getProtectionDomain().getCodeSource();

    private final ProtectionDomain domain = new ProtectionDomain(CLASS_PATH, null, this, null);
    private final String[] names;
    private final byte[][] classes;

    CaseLoader(String[] names, byte[][] classes) {
        super(CaseLoader.class.getClassLoader());
        this.names = names;
        this.classes = classes;
    }

    /** Looks at the case's classes first: a failed search of the parents costs more than a case. */
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        for (int i = 0; i < names.length; i++) {
            if (names[i].equals(name)) {
                Class<?> loaded = findLoadedClass(name);
                return loaded != null ? loaded : defineClass(name, classes[i], 0, classes[i].length, domain);
            }
        }
        return Class.forName(name, false, getParent());
    }

    /** A case may read its own class files, as it could from a class path. */
    @Override
    public InputStream getResourceAsStream(String path) {
        for (int i = 0; i < names.length; i++) {
            if (names[i].replace('.', '/').concat(".class").equals(path)) {
                return new ByteArrayInputStream(classes[i]);
            }
        }
        return super.getResourceAsStream(path);
    }
}
