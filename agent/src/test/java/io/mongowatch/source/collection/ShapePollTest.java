package io.mongowatch.source.collection;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.ShapeSample;
import io.mongowatch.model.collection.ValidatorSample;
import io.mongowatch.source.FakeCluster;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShapePollTest {
    private final FakeCluster cluster = new FakeCluster().sharded("a");
    private final ShapePoll poll = new ShapePoll(cluster.engine, cluster.servers, cluster.reads, cluster.examination);
    private int documents = 10_000;

    @BeforeEach
    void holdDocumentsUnderAValidator() {
        write();
        cluster.router.on("listCollections").rows("{options: {validator: {price: 1}, validationAction: 'warn'}}");
    }

    private void write() {
        documents++;
        cluster.known(new CollectionStats(
                0, Facts.ORDERS, false, Map.of("a", Facts.part(documents, documents, Facts.NO_WORK))));
    }

    /** Polls each second until the next sample, which finds this, and returns the seconds that passed. */
    private int awaitSample(int numbers, int strings, int violations) {
        String type = "{_id: {k: 'price', t: '%s'}, count: %d}";
        String types = type.formatted("int", numbers) + (strings == 0 ? "" : ", " + type.formatted("string", strings));
        cluster.router.on("$sortByCount").rows("{size: [{n: 1000}], types: [" + types + "]}");
        cluster.router.on("$nor").rows("{n: " + violations + "}");
        cluster.forgetObservations();
        long began = cluster.time.millis();
        while (cluster.finish(poll.read()).succeeded()
                && cluster.observed(ShapeSample.class).isEmpty()) {
            cluster.time.advance(ofSeconds(1));
            cluster.forgetObservations();
        }
        return Math.round((cluster.time.millis() - began) / 1000f);
    }

    private int writeAndAwaitSample(int numbers, int strings, int violations) {
        write();
        return awaitSample(numbers, strings, violations);
    }

    @Test
    void aSampleHasItsTypesAndItsBreaches() {
        awaitSample(999, 1, 7);

        assertThat(cluster.observed(ShapeSample.class).get(0).types())
                .isEqualTo(Map.of("price", Map.of("int", 999, "string", 1)));
        assertThat(cluster.observed(ValidatorSample.class).get(0).result())
                .contains(new ValidatorSample.Result(1000, 7, "warn", "strict"));
    }

    @Test
    void aFailedCheckOfTheValidatorLeavesTheTypesStanding() {
        cluster.router.on("listCollections").fail(50);
        awaitSample(1000, 0, 0);

        assertThat(cluster.observed(ShapeSample.class)).hasSize(1);
        assertThat(cluster.observed(ReadFailure.class))
                .singleElement()
                .matches(failure -> failure.kind() == ValidatorSample.class);
    }

    @Test
    void samplesThatDifferOnlyByChanceComeEverMoreSeldom() {
        assertThat(IntStream.range(0, 9).map(turn -> writeAndAwaitSample(590 + 3 * turn, 0, 0)))
                .containsExactly(0, 45, 45, 90, 180, 360, 720, 720, 720);
    }

    @ParameterizedTest
    @CsvSource({"999, 1, 0", "700, 0, 0", "1000, 0, 1"})
    void aStrayTypeAMovedShareOrAViolationBringsBackTheFirstPace(int numbers, int strings, int violations) {
        IntStream.range(0, 4).forEach(turn -> writeAndAwaitSample(1000, 0, 0));
        writeAndAwaitSample(numbers, strings, violations);

        assertThat(writeAndAwaitSample(numbers, strings, violations)).isEqualTo(45);
    }

    @ParameterizedTest
    @CsvSource({"5, 10", "38, 60", "155, 190"})
    void aFailedSampleIsTriedAgainSoonAndThenMoreSeldom(int outageSeconds, int sightSeconds) {
        cluster.router.on("$sortByCount").fail(50);
        int second = 0;
        while (cluster.finish(poll.read()).failed() && second < 1000) {
            cluster.time.advance(ofSeconds(1));
            if (++second == outageSeconds) {
                cluster.router.on("$sortByCount").rows("{size: [{n: 1000}], types: []}");
                cluster.router.on("$nor").rows("{n: 0}");
            }
        }

        assertThat(second).isEqualTo(sightSeconds);
    }

    @Test
    void aCollectionThatIsNotWrittenIsSampledHourly() {
        awaitSample(1000, 0, 0);

        assertThat(awaitSample(1000, 0, 0)).isEqualTo(3600);
    }
}
