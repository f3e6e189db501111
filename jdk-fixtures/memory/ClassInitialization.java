// compare:
public class ClassInitialization {
    static class Parent {
        static int inherited = announce("Parent");
    }

    static class Child extends Parent {
        static final int CONSTANT = 7;
        static int early = Child.late + Child.CONSTANT;
        static int late = announce("Child");
    }

    static class Faulty {
        static int value = 1 / (announce("Faulty") - 1);
    }

    static int announce(String name) {
        Lab.exact("initializing", name);
        return 1;
    }

    public static void main(String[] args) throws Exception {
        String name = "ClassInitialization$Child";
        Lab.exact("constant", Child.CONSTANT);
        Lab.exact("literal", Child.class);
        Lab.exact("array", new Child[1].length);
        Lab.exact("forName", Class.forName(name, false, Child.class.getClassLoader()));
        Lab.exact("inherited", Child.inherited);
        Lab.exact("one object", Class.forName(name) == Child.class && new Child().getClass() == Child.class);
        Lab.exact("read before its initializer", Child.early);
        Lab.exact("first use", Lab.thrownBy(() -> Faulty.value++));
        Lab.exact("second use", Lab.thrownBy(() -> Faulty.value++));
    }
}
