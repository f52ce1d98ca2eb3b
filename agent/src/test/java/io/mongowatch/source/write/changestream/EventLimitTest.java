package io.mongowatch.source.write.changestream;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EventLimitTest {
    private final EventLimit limit = new EventLimit();

    @Test
    void risesInStepsUpToTheTokenOfAMegabyteKey() {
        List<Integer> steps = new ArrayList<>();
        while (limit.raise()) {
            steps.add(limit.bytes() / 1024);
        }
        assertThat(steps).containsExactly(4, 32, 256, 2560);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "small events fill their batches, 100, 400, 2, true, 1024",
        "not for long enough, 99, 400, 2, true, 32768",
        "middling events remain, 100, 2000, 2, true, 4096",
        "large events remain, 500, 5000, 2, true, 32768",
        "the stream keeps up as it is, 500, 400, 2, false, 32768",
        "still in the large event's transaction, 500, 400, 1, true, 32768"
    })
    void fallsOnceItSlowsTheStreamForNothing(
            String name, int replies, int eventBytes, long reached, boolean slowed, int bytes) {
        limit.raise();
        limit.raise();
        limit.received(20_000, 1, true);
        IntStream.range(0, replies).forEach(i -> limit.received(eventBytes, reached, slowed));
        assertThat(limit.bytes()).isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource({"4000, 4096", "5000, 1024"})
    void waitsAWholeBatchForTheEventThatRaisedIt(int replies, int bytes) {
        limit.raise();
        IntStream.range(0, replies).forEach(i -> limit.received(400, 1 + i, true));
        assertThat(limit.bytes()).isEqualTo(bytes);
    }
}
