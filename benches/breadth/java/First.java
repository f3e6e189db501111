import java.util.List;
import java.util.stream.Collectors;

/** A record, a lambda, a stream, a concatenation and String.format, each used once. */
public class First {
    record Person(String name, int age) {}

    public static void main(String[] args) {
        List<Person> people = List.of(new Person("Ann", 3), new Person("Bo", 40), new Person("Cy", 25));
        String adults = people.stream().filter(person -> person.age() > 17).map(Person::name).collect(Collectors.joining(", "));
        System.out.println(String.format("%s, of %d", adults, people.size()) + " " + people.get(0));
    }
}
