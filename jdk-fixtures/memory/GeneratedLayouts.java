// compare: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Sizes and offsets in 10,000 hierarchies with mixed fields. */
public class GeneratedLayouts {
    static final String[] TYPES = {"Z", "B", "C", "S", "I", "F", "J", "D", "Ljava/lang/Object;", "[I"};

    public static void main(String[] args) throws Throwable {
        Random random = new Random(1);
        StringBuilder report = new StringBuilder();
        for (int hierarchy = 0; hierarchy < 10_000; hierarchy++) {
            Forge forge = new Forge();
            String parent = "java/lang/Object";
            for (int depth = random.nextInt(4); depth >= 0; depth--) {
                List<String> fields = new ArrayList<>();
                for (int count = random.nextInt(7); count > 0; count--) {
                    fields.add(TYPES[random.nextInt(TYPES.length)]);
                }
                Class<?> type = forge.define(Forge.classFile("C" + depth, parent, fields, false, 0));
                report.append(fields).append(BaseLayouts.layout(type, type.getDeclaredFields())).append(' ');
                parent = type.getName();
            }
            report.append('\n');
        }
        System.out.print(report);
    }
}
