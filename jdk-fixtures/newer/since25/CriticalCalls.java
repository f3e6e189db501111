// flags: --enable-native-access=ALL-UNNAMED
package since25;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static support.Show.show;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;

/** A critical function may be given the heap's own arrays. */
@SuppressWarnings("restricted")
public class CriticalCalls {
    public static void main(String[] args) throws Throwable {
        Linker linker = Linker.nativeLinker();
        byte[] bytes = new byte[8];
        int[] errno = {0};
        linker.downcallHandle(linker.defaultLookup().findOrThrow("memcpy"), FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, JAVA_LONG), Linker.Option.critical(true))
                .invoke(MemorySegment.ofArray(bytes).asSlice(2), Arena.global().allocateFrom("abc"), 3L);
        linker.downcallHandle(linker.defaultLookup().findOrThrow("close"), FunctionDescriptor.ofVoid(JAVA_INT), Linker.Option.critical(true),
                Linker.Option.captureCallState("errno")).invoke(MemorySegment.ofArray(errno), -1);
        show("in the heap", bytes, errno);
    }
}
