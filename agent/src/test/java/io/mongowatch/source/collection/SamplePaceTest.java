package io.mongowatch.source.collection;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.ShapeSample;
import io.mongowatch.model.collection.ValidatorSample;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SamplePaceTest {
    private final SamplePace pace = new SamplePace();
    private int documents = 10_000;

    private CollectionStats stats() {
        return new CollectionStats(
                0, Facts.ORDERS, false, Map.of("a", Facts.part(100.0 * documents, documents, Facts.NO_WORK)));
    }

    /** Takes a sample, writes to the collection, and returns the seconds until the next. */
    private long sample(Map<String, Integer> types, int violations) {
        pace.sampled(
                stats(),
                new ShapeSample(0, Facts.ORDERS, 1000, Map.of("price", types), "", Map.of("none", 1000)),
                new ValidatorSample(
                        Facts.ORDERS, Optional.of(new ValidatorSample.Result(1000, violations, "warn", "strict"))));
        documents++;
        return pace.restMillis(stats()) / 1000;
    }

    @Test
    void samplesThatDifferOnlyByChanceComeEverMoreSeldom() {
        assertThat(IntStream.range(0, 8).mapToObj(turn -> sample(Map.of("int", 590 + 3 * turn), 0)))
                .containsExactly(45L, 45L, 90L, 180L, 360L, 720L, 720L, 720L);
    }

    @ParameterizedTest
    @CsvSource({"999, 1, 0", "700, 0, 0", "1000, 0, 1"})
    void aStrayTypeAMovedShareOrAViolationBringsBackTheFirstPace(int numbers, int strings, int violations) {
        IntStream.range(0, 8).forEach(turn -> sample(Map.of("int", 1000), 0));
        assertThat(sample(
                        strings == 0 ? Map.of("int", numbers) : Map.of("int", numbers, "string", strings), violations))
                .isEqualTo(45);
    }

    @Test
    void aCollectionThatIsNotWrittenIsSampledHourly() {
        sample(Map.of("int", 1000), 0);
        documents--;
        assertThat(pace.restMillis(stats())).isEqualTo(3_600_000);
    }
}
