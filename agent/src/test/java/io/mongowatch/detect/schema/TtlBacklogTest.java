package io.mongowatch.detect.schema;

import static io.mongowatch.detect.Facts.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Expiry;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TtlBacklogTest extends DetectorTable {
    private static final OptionalDouble NONE = OptionalDouble.empty();

    private double documents = 200_000;
    private double deletesPerSecond;
    private double earlierDeletes;

    TtlBacklogTest() {
        super(TtlBacklog::new, new Timing(10, 60, 80, 10, 30));
    }

    @Override
    protected void play(boolean faulty) {
        see(100_000, faulty ? 90 * 86_400 : 1799, 999);
    }

    private void see(double expired, double overdueSeconds, double undated) {
        if (rig.every(5)) {
            rig.emit(
                    Facts.replicaSet("a"),
                    Facts.catalog(ORDERS),
                    new CollectionStats(
                            rig.millis(), ORDERS, false, Map.of("a", Facts.part(1e8, documents, Facts.NO_WORK))),
                    new MemberStatus(
                            rig.millis(),
                            new MemberId("a", "a:1"),
                            true,
                            new MemberStatus.Load(
                                    NONE, NONE, OptionalDouble.of(earlierDeletes + rig.second() * deletesPerSecond)),
                            NONE,
                            Optional.empty(),
                            new MemberStatus.Memory(NONE, NONE, NONE, NONE),
                            new MemberStatus.Files(NONE, NONE, NONE, NONE)),
                    new Expiry(
                            rig.millis(),
                            ORDERS,
                            List.of(new Expiry.OfIndex("at_1", "at", expired, false, overdueSeconds, undated))));
        }
    }

    @ParameterizedTest
    @CsvSource({"0, not_deleting, is deleting nothing", "50, outrun, is not keeping up"})
    void itSaysHowManyHowOldAndWhy(double rate, String cause, String words) {
        deletesPerSecond = rate;
        assertThat(fire().summary())
                .isEqualTo("100,000 documents in shop.orders have expired and are still there, the oldest for 90 "
                        + "days; the TTL monitor "
                        + words + ".");
        assertThat(rig.evidence()).containsEntry("cause", cause).containsEntry("index", "at_1");
        assertThat(rig.metric("ttl_expired_documents")).hasValue(100_000);
    }

    @Test
    void aNewPrimarysHigherCounterIsNotTakenForDeletes() {
        fire();
        rig.emit(new CounterReset(new MemberId("a", "a:1"), false));
        earlierDeletes = 1e6;
        faulty(30);
        assertThat(rig.evidence()).containsEntry("cause", "not_deleting");
    }

    @Test
    void withoutThePrimarysCounterItNamesNoCause() {
        rig.lose(MemberStatus.class, Rig.Loss.BLIND);
        assertThat(fire().culprit()).isEqualTo("unknown");
    }

    @ParameterizedTest
    @CsvSource({"1000, 3600, 0, not_deleting", "999, 1e7, 0,", "1e5, 3599, 0,", "0, 0, 1000, not_dates"})
    void itTakesEnoughDocumentsThatAreOldOrUndated(double expired, double overdue, double undated, String cause) {
        rig.run(80, () -> see(expired, overdue, undated));
        assertThat(rig.findings().stream().map(Diagnosis::culprit).findFirst()).isEqualTo(Optional.ofNullable(cause));
    }

    @Test
    void aSmallCollectionNeedsNoReading() {
        documents = 999;
        rig.lose(Expiry.class, Rig.Loss.FAILING);
        healthy(10);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aHiddenIndexIsNotCalledFine() {
        healthy(10);
        rig.run(1, () -> rig.emit(new Expiry(rig.millis(), ORDERS, List.of(), true)));
        assertThat(rig.state()).isEqualTo(CheckStatus.State.PARTIAL);
    }

    @Test
    void anIndexOnAMapKeyIsNotNamedInFull() {
        rig.run(80, () -> {
            play(true);
            rig.emit(new Expiry(
                    rig.millis(),
                    ORDERS,
                    List.of(new Expiry.OfIndex("seen.bob_1", "seen.bob", 5000, false, 86_400, 0))));
        });
        assertThat(rig.finding().redacted().toString()).contains("seen").doesNotContain("bob");
    }
}
