import static org.junit.jupiter.api.Assertions.*;

import java.math.BigInteger;
import java.nio.file.*;
import java.time.Duration;
import java.util.*;
import java.util.stream.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One case fails on purpose, so that the runner reports it with its stack trace. */
class Queues {
    final Deque<Integer> queue = new ArrayDeque<>();

    @Test
    void failsTwice() {
        assertAll(() -> assertEquals(1, queue.size()), () -> assertNotNull(queue.peek(), "the head"));
    }

    @ParameterizedTest
    @CsvSource({"1, one", "2, two"})
    void writes(int count, String text, @TempDir Path folder) throws Exception {
        assertEquals(3 * count, Files.size(Files.writeString(folder.resolve("file"), text.repeat(count))));
    }

    @TestFactory
    Stream<DynamicTest> primes() {
        return IntStream.range(1, 200).mapToObj(bits -> DynamicTest.dynamicTest(bits + " bits",
                () -> assertTrue(BigInteger.ONE.shiftLeft(bits).nextProbablePrime().testBit(0))));
    }

    @Nested
    class WhenFilled {
        @BeforeEach
        void fill() {
            queue.add(7);
        }

        @RepeatedTest(100)
        void empties() {
            assertEquals(7, assertTimeoutPreemptively(Duration.ofMinutes(10), () -> queue.pop()));
            assertThrows(NoSuchElementException.class, queue::pop);
        }
    }
}
