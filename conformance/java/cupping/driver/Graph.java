package cupping.driver;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** Fills, links and sums up the objects of a {@link Workload}, whatever fields their classes have. */
final class Graph {
    private final Map<Class<?>, List<Field>> fields = new HashMap<>();
    private long state = 1;

    /** The instance fields that a class declares, by name. */
    static List<Field> ownFields(Class<?> type) {
        List<Field> found = new ArrayList<>();
        for (Field field : type.getDeclaredFields()) {
            if (!Modifier.isStatic(field.getModifiers())) {
                found.add(field);
            }
        }
        found.sort(Comparator.comparing(Field::getName));
        return found;
    }

    /** The instance fields of a class and its generated superclasses. */
    private List<Field> fields(Class<?> type) {
        List<Field> found = fields.get(type);
        if (found == null) {
            found = new ArrayList<>();
            if (type.getName().startsWith("generated.")) {
                found.addAll(fields(type.getSuperclass()));
                found.addAll(ownFields(type));
            }
            fields.put(type, found);
        }
        return found;
    }

    /** Gives arbitrary values to an object's primitive fields, or to an array's first and last elements. */
    Object fill(Object object) throws IllegalAccessException {
        Class<?> element = object.getClass().getComponentType();
        if (element != null && Array.getLength(object) > 0) {
            Array.set(object, 0, value(element));
            Array.set(object, Array.getLength(object) - 1, value(element));
        }
        for (Field field : fields(object.getClass())) {
            field.set(object, value(field.getType()));
        }
        return object;
    }

    private Object value(Class<?> type) {
        state = state * 6364136223846793005L + 1442695040888963407L;
        long bits = state ^ state >>> 32;
        switch (type.getName()) {
            case "boolean": return bits < 0;
            case "byte": return (byte) bits;
            case "char": return (char) bits;
            case "short": return (short) bits;
            case "int": return (int) bits;
            case "float": return (float) bits;
            case "long": return bits;
            case "double": return (double) bits;
            default: return null;
        }
    }

    /** Stores into one of an object's reference fields or elements, if it has any. */
    void link(Object from, int place, Object to) throws IllegalAccessException {
        if (from != null && from.getClass() == Object[].class && ((Object[]) from).length > 0) {
            ((Object[]) from)[place * 61 % ((Object[]) from).length] = to;
        } else if (from != null) {
            List<Field> candidates = new ArrayList<>(fields(from.getClass()));
            candidates.removeIf(field -> field.getType().isPrimitive());
            if (!candidates.isEmpty()) {
                candidates.get((int) ((state >>> 40) + place) % candidates.size()).set(from, to);
            }
        }
    }

    /** The number of reachable objects, and a hash of their values and of who points to whom. */
    String checksum(Object[] roots) throws IllegalAccessException {
        Map<Object, Integer> numbers = new IdentityHashMap<>();
        List<Object> objects = new ArrayList<>();
        objects.add(roots);
        long hash = 0;
        for (int next = 0; next < objects.size(); next++) {
            Object object = objects.get(next);
            hash = hash * 31 + object.getClass().getName().hashCode();
            if (object instanceof Object[]) {
                for (Object element : (Object[]) object) {
                    hash = hash * 31 + number(element, numbers, objects);
                }
            } else if (object.getClass().isArray() && Array.getLength(object) > 0) {
                int length = Array.getLength(object);
                hash = (hash * 31 + Array.get(object, 0).hashCode()) * 31 + Array.get(object, length - 1).hashCode();
            } else if (object instanceof String || object instanceof ByteBuffer) {
                hash = hash * 31 + object.hashCode();
            }
            for (Field field : fields(object.getClass())) {
                Object value = field.get(object);
                hash = hash * 31 + (field.getType().isPrimitive() ? value.hashCode() : number(value, numbers, objects));
            }
        }
        return objects.size() + "/" + Long.toHexString(hash);
    }

    private static int number(Object object, Map<Object, Integer> numbers, List<Object> objects) {
        if (object != null && numbers.putIfAbsent(object, objects.size()) == null) {
            objects.add(object);
        }
        return numbers.getOrDefault(object, -1);
    }
}
