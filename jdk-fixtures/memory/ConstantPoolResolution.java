// compare:
public class ConstantPoolResolution {
    static class Holder {
        static int initialized = 1;

        static String text() {
            return "resolved late";
        }
    }

    public static class Absent {}

    public static class User implements Runnable {
        @Override
        public void run() {
            new Absent();
        }
    }

    static class Refuser extends Forge {
        int requests;

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.endsWith("Absent")) {
                requests++;
                throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
        }
    }

    public static void main(String[] args) throws Exception {
        Lab.exact("initialized", Holder.initialized);
        String made = new StringBuilder("resolved").append(" late").toString();
        Lab.exact("not interned by loading", made.intern() == made);
        Lab.exact("ldc finds it", Holder.text() == made);

        Refuser loader = new Refuser();
        Runnable user = (Runnable) loader.defineCopy("ConstantPoolResolution$User").getConstructor().newInstance();
        for (int use = 0; use < 2; use++) {
            Throwable error = Lab.thrownBy(user::run);
            Lab.exact("use", error + " / " + error.getCause());
        }
        Lab.exact("requests", loader.requests);
    }
}
