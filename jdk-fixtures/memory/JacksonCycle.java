// compare:
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.ObjectMapper;

/** Serializing two objects that refer to each other overflows the stack, and the library recovers. */
public class JacksonCycle {
    /** They have getters because newer JDKs turn an overflow in reading a field into another error. */
    public static class Department {
        Employee head;

        public Employee getHead() {
            return head;
        }
    }

    public static class Employee {
        Department department;

        public Department getDepartment() {
            return department;
        }
    }

    public static void main(String[] args) throws Exception {
        ObjectMapper mapper = new ObjectMapper();
        Department department = new Department();
        department.head = new Employee();
        Lab.exact("no cycle", mapper.writeValueAsString(department));
        department.head.department = department;
        JsonMappingException error = (JsonMappingException) Lab.thrownBy(() -> mapper.writeValueAsString(department));
        Lab.exact("error", error.getOriginalMessage());
        Lab.exact("cause", error.getCause());
        Lab.exact("path", error.getPath().size());
        department.head.department = null;
        Lab.exact("afterwards", mapper.writeValueAsString(department));
    }
}
