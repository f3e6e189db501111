import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;
import java.util.function.Supplier;

/** Every kind of annotation value, and every place for a type annotation. */
@Annotated.Values(b = 1, c = 'c', d = 0.5, f = 1f, i = 2, j = 3, s = 4, z = true, text = "a\n", type = int[].class)
@Annotated.Hidden
public class Annotated<@Annotated.Use T extends @Annotated.Use Number> {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Values {
        byte b() default 0;
        char c() default '\n';
        double d() default Double.NaN;
        float f() default 0;
        int i() default 0;
        long j() default 0;
        short s() default 0;
        boolean z() default false;
        String text() default "";
        Class<?> type() default void.class;
        ElementType[] places() default {ElementType.TYPE, ElementType.FIELD};
        Retention nested() default @Retention(RetentionPolicy.SOURCE);
    }

    @interface Hidden {}

    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE_USE, ElementType.TYPE_PARAMETER})
    @interface Use {}

    @Target(ElementType.TYPE_USE)
    @interface HiddenUse {}

    class Inner extends @Use Object {}

    List<? extends Annotated<T>.@HiddenUse Inner @Use []> field;

    <U> Annotated() {}

    <@Use U extends @Use Object> @Use Object use(@Use Annotated<T> this, @Values @Hidden @Use Object value)
            throws @Use Exception {
        try (@Use AutoCloseable resource = (@Use AutoCloseable) value) {
            @Use Supplier<Object> maker = @Use Annotated<T>::<@Use String>new;
            Supplier<Object> lister = @Use List::<@Use String>of;
            return resource instanceof @Use Runnable ? List.<@Use Object>of(maker, lister) : new <@Use String>@Use Annotated<T>();
        } catch (@Use IllegalStateException e) {
            return null;
        }
    }
}
