package reflection;

import static support.Show.show;

import java.io.IOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

public class Annotations {
    @Retention(RetentionPolicy.RUNTIME)
    @Inherited
    @interface Rich {
        byte small() default 1;
        char letter() default '\n';
        long big() default Long.MIN_VALUE;
        float ratio() default Float.NaN;
        double exact() default 0.1;
        String[] names() default {"caf\u00e9", "\0"};
        Class<?> type() default int[].class;
        TimeUnit unit() default TimeUnit.DAYS;
        Note nested() default @Note(0);
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Repeatable(Notes.class)
    @interface Note { int value(); }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Notes { Note[] value(); }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Use { String value(); }

    @interface Invisible {}

    @Rich(small = -2, type = void.class) @Note(1) @Note(2) @Invisible
    static class Parent {}

    static class Child extends @Use("super") Parent {
        @Note(3) Map<@Use("key") String, int @Use("array") []> field;

        @Note(4)
        Child(@Note(5) int first, int second) {}

        @Use("result") String method(@Use("receiver") Child this, int first, @Note(6) @Invisible int second) throws @Use("thrown") IOException {
            return null;
        }
    }

    public static void main(String[] args) throws Exception {
        Rich rich = Child.class.getAnnotation(Rich.class);
        Method[] elements = Rich.class.getDeclaredMethods();
        Arrays.sort(elements, Comparator.comparing(Method::getName));
        for (Method element : elements) {
            show(element.getName(), element.invoke(rich), element.getDefaultValue());
        }
        show("class", Parent.class.getAnnotationsByType(Note.class), Parent.class.getAnnotations().length, Child.class.getDeclaredAnnotations());
        show("superclass", Child.class.getAnnotatedSuperclass(), rich.equals(Parent.class.getAnnotation(Rich.class)));
        Field field = Child.class.getDeclaredField("field");
        show("field", field.getAnnotations(), field.getAnnotatedType());
        for (Executable member : List.of(Child.class.getDeclaredConstructors()[0], Child.class.getDeclaredMethods()[0])) {
            show(member.getName(), member.getAnnotations(), member.getParameterAnnotations(), member.getAnnotatedReturnType(),
                member.getAnnotatedReceiverType(), member.getAnnotatedExceptionTypes());
        }
        show("library", Thread.class.getMethod("stop").getAnnotation(Deprecated.class).since());
    }
}
