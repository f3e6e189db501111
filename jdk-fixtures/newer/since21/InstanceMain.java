package since21;

/** The launcher makes an instance, and finds an inherited method without arguments. */
public class InstanceMain extends WithMain {
    InstanceMain() {
        System.out.println("constructed");
    }

    @Override
    String name() {
        return "subclass";
    }
}

abstract class WithMain {
    abstract String name();

    void main() {
        System.out.println(switch ((Object) name()) {
            case Integer number -> "number " + number;
            case String text when text.length() > 3 -> "main of the " + text;
            default -> "other";
        });
    }
}
