package io.mongowatch.detect.schema;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.ChangingField;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.NewBucket;
import io.mongowatch.model.member.MemberStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class TimeseriesCardinalityTest extends DetectorTable {
    private static final Namespace READINGS = new Namespace("iot", "readings");
    private static final OptionalDouble NONE = OptionalDouble.empty();

    private double buckets;
    private double measurements;
    private double olderBuckets;
    private boolean reported = true;
    private int pollSeconds = 5;
    private final Map<NewBucket, Double> reasons = new HashMap<>();
    private Map<NewBucket, Double> shares = Map.of(NewBucket.CARDINALITY, 1.0);
    private String changing = "status";

    TimeseriesCardinalityTest() {
        super(TimeseriesCardinality::new, new Timing(40, 5, 36, 15, 42));
    }

    /** Without the fault, measurements go into the buckets that are open. */
    @Override
    protected void play(boolean faulty) {
        write(faulty ? 1000 : 0, faulty ? 2000 : 10);
    }

    private void write(double opened, double stored) {
        buckets += opened;
        shares.forEach((reason, share) -> reasons.merge(reason, share * opened, Double::sum));
        measurements += stored;
        if (rig.every(5)) {
            rig.emit(
                    Facts.replicaSet("a"),
                    new Catalog(Map.of(READINGS, Catalog.Type.TIMESERIES, Facts.ORDERS, Catalog.Type.COLLECTION)));
        }
        if (rig.every(pollSeconds)) {
            Optional<CollectionStats.Buckets> counters = reported
                    ? Optional.of(new CollectionStats.Buckets(buckets, measurements, Map.copyOf(reasons)))
                    : Optional.empty();
            rig.emit(new CollectionStats(
                    rig.millis(),
                    READINGS,
                    false,
                    Map.of(
                            "a",
                            new CollectionStats.Part("a:1", MIB, olderBuckets + buckets, 0, Facts.NO_WORK, counters))));
        }
    }

    @Override
    protected Observation answer(Probe probe) {
        return new ChangingField(READINGS, changing, List.of("null", "string"));
    }

    private void load(int seconds, double bucketsPerSecond, double measurementsPerSecond) {
        rig.run(seconds, () -> write(bucketsPerSecond, measurementsPerSecond));
    }

    private void rest(int seconds) {
        load(seconds, 0, 0);
    }

    @ParameterizedTest
    @CsvSource({
        "1000, 9999, 0, FIRING",
        "1000, 10000, 0, FINE",
        "999, 999, 0, FINE",
        "1000, 1000, 100, FIRING",
        "1000, 1000, 101, WARMING"
    })
    void manyNewBucketsMustHoldFewerThanTenEach(double opened, double stored, double older, CheckStatus.State state) {
        olderBuckets = older;
        load(1, opened, stored);
        rest(40);
        assertThat(rig.state()).isEqualTo(state);
    }

    @Test
    void itGivesTheFillAndTheLargestBucketCatalog() {
        for (int mib = 1; mib <= 2; mib++) {
            rig.emit(new MemberStatus(
                    rig.millis(),
                    new MemberId("a", "a:" + mib),
                    mib == 1,
                    new MemberStatus.Load(NONE, NONE, NONE),
                    NONE,
                    Optional.empty(),
                    new MemberStatus.Memory(NONE, NONE, OptionalDouble.of((double) mib * MIB), NONE),
                    new MemberStatus.Files(NONE, NONE, NONE, NONE)));
        }
        rest(5);
        assertThat(rig.metric("measurements_per_bucket", "iot", "readings")).isEmpty();
        load(1, 3000, 6000);
        rest(35);
        assertThat(rig.finding().summary())
                .isEqualTo("The 3,000 buckets of iot.readings hold 2 measurements each, where 1,000 fit; its "
                        + "metaField has too many values.");
        assertThat(rig.evidence())
                .isEqualTo(Map.of(
                        "measurements_per_bucket",
                        "2",
                        "buckets",
                        "3,000",
                        "catalog_bytes",
                        "2 MiB",
                        "cause",
                        "cardinality",
                        "buckets_by_reason",
                        "cardinality: 3,000"));
        assertThat(rig.metric("measurements_per_bucket", "iot", "readings")).hasValue(2);
    }

    @ParameterizedTest
    @CsvSource({
        "SCHEMA_CHANGE, 0.97, CARDINALITY, 0.03, schema_change, changing its type",
        "TIME_FORWARD, 0.9, TIME_BACKWARD, 0.1, time_forward, within the time that a bucket may span",
        "TIME_FORWARD, 0.51, TIME_BACKWARD, 0.46, time_backward, out of the order",
        "SIZE, 0.97, CARDINALITY, 0.03, size, so large",
        "CACHE_PRESSURE, 0.97, CARDINALITY, 0.03, cache_pressure, the cache is too small",
        "MEMORY_LIMIT, 0.8, CARDINALITY, 1, memory_limit, more memory",
        "SCHEMA_CHANGE, 0.4, CARDINALITY, 0.4, , where 1"
    })
    void theCauseIsTheReasonBehindHalfOfTheBuckets(
            NewBucket first, double firstShare, NewBucket second, double secondShare, String cause, String words) {
        shares = Map.of(first, firstShare, second, secondShare);
        assertThat(fire().summary()).contains(words).doesNotContain("metaField");
        assertThat(rig.evidence().get("cause")).isEqualTo(cause);
        assertThat(rig.asked(ChangingField.Find.class)).hasSize("schema_change".equals(cause) ? 1 : 0);
    }

    @ParameterizedTest
    @CsvSource({"status, status", "seen.alice_smith, seen", "$$ROOT.alice_smith, schema_change", "'', schema_change"})
    void theFieldThatChangesIsExactOnlyInTheEvidence(String path, String culprit) {
        shares = Map.of(NewBucket.SCHEMA_CHANGE, 1.0);
        changing = path;
        assertThat(fire().culprit()).isEqualTo(culprit);
        assertThat(rig.finding().summary()).doesNotContain("alice");
        assertThat(rig.evidence().getOrDefault("field", "")).isEqualTo(path);
    }

    @Test
    void theReasonsOfAHealthyPastAreNotBlamed() {
        shares = Map.of(NewBucket.SIZE, 1.0);
        load(60, 1000, 900_000);
        shares = Map.of(NewBucket.SCHEMA_CHANGE, 1.0);
        load(3730, 10, 20);
        assertThat(rig.evidence()).containsEntry("cause", "schema_change").containsEntry("types", "null, string");
    }

    static Stream<Arguments> shortLoads() {
        return Stream.of(5, 10)
                .flatMap(poll -> IntStream.range(0, poll)
                        .boxed()
                        .flatMap(offset -> Stream.of(0, 4, 12)
                                .flatMap(tail -> Stream.of(true, false)
                                        .map(polledBefore -> Arguments.of(poll, offset, tail, polledBefore)))));
    }

    /** A new collection may be polled for the first time in the tail, when no later poll sees a bucket being opened. */
    @ParameterizedTest
    @MethodSource("shortLoads")
    void aShortLoadIsFoundWhereverThePollsFall(int poll, int offset, int tailSeconds, boolean polledBefore) {
        pollSeconds = poll;
        rig.run(poll + 1 + offset, polledBefore ? () -> write(0, 0) : () -> {});
        load(2, 1500, 1500);
        load(tailSeconds, 0, 500);
        rest(30 + 2 * poll);
        assertThat(rig.evidence()).containsEntry("buckets", "3,000");
        rest(30);
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.snapshot().resolved()).isEmpty();
    }

    @Test
    void bucketsThatFillSlowlyAreFineUntilTheMeasurementsStayAway() {
        load(1, 1000, 1000);
        for (int pause : new int[] {4, 19, 39, 59}) {
            rest(pause);
            load(1, 0, 1000);
        }
        rest(120);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        assertThat(rig.snapshot().resolved()).isEmpty();
        rest(5);
        assertThat(rig.evidence()).containsEntry("measurements_per_bucket", "5");
    }

    private void goBadAfterAHealthyPast() {
        load(60, 1000, 900_000);
        load(3600, 10, 20);
        assertThat(rig.findings()).isEmpty();
        load(130, 10, 20);
        assertThat(rig.evidence()).containsEntry("measurements_per_bucket", "2");
    }

    @Test
    void aSeriesThatGoesBadIsFoundAfterAnHourDespiteItsHealthyPast() {
        goBadAfterAHealthyPast();
        load(30, 10, 9000);
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void aHealthyPastDoesNotResolveAFindingAfterARestart() {
        goBadAfterAHealthyPast();
        rig.restart();
        load(90, 10, 20);
        assertThat(rig.status().unjudged().count()).isOne();
        load(60, 10, 20);
        assertThat(rig.status().unjudged().count()).isZero();
        assertThat(rig.evidence()).containsEntry("measurements_per_bucket", "2");
    }

    @Test
    void aMembersRestartResolvesNothingUntilBucketsAreSeenToFill() {
        fire();
        olderBuckets = buckets;
        buckets = 0;
        measurements = 0;
        load(60, 1, 2);
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.status().unjudged().count()).isOne();
        healthy(42);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aServerThatWithholdsItsBucketsIsBlind() {
        reported = false;
        faulty(40);
        assertThat(rig.status().unjudged().subjects())
                .containsExactly(new CheckStatus.Unjudged.Entry(
                        "iot.readings", CheckStatus.State.BLIND, "the server does not report its buckets"));
    }
}
