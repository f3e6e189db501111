package cupping.driver;

/** Defines the classes of one case. */
final class CaseLoader extends ClassLoader {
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
                return loaded != null ? loaded : defineClass(name, classes[i], 0, classes[i].length);
            }
        }
        return Class.forName(name, false, getParent());
    }
}
