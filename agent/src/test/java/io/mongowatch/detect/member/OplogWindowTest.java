package io.mongowatch.detect.member;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Key;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.MapCollection;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.write.Write;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OplogWindowTest extends DetectorTable {
    private double windowWhenHealthy = 3961;
    private double windowWhenFaulty = 3599;
    private double lag = 1;
    private double secondarysShare = 0.9;
    private MemberStatus.Fill fill = MemberStatus.Fill.WRAPPED;
    private boolean reported = true;
    private boolean hasPrimary = true;

    OplogWindowTest() {
        super(OplogWindow::new, new Timing(20, 10, 11, 10, 22));
    }

    @Override
    protected void play(boolean faulty) {
        if (rig.every(5)) {
            rig.emit(
                    Facts.replicaSet("a"),
                    Facts.roster(Replies.PRIMARY, Replies.SECONDARY),
                    Replies.set(rig.millis(), true, lag),
                    status(Replies.PRIMARY, hasPrimary, faulty ? windowWhenFaulty : windowWhenHealthy),
                    status(
                            Replies.SECONDARY,
                            false,
                            secondarysShare * (faulty ? windowWhenFaulty : windowWhenHealthy)));
        }
    }

    private MemberStatus status(MemberId member, boolean primary, double window) {
        return Replies.oplog(
                rig.millis(),
                member,
                primary,
                Optional.of(new MemberStatus.Oplog(window, OptionalDouble.of(3600.0 * MIB), fill))
                        .filter(oplog -> reported));
    }

    @Test
    void itSaysHowFastTheOplogFillsAndHowFastItMay() {
        windowWhenFaulty = 1815;
        rig.run(20, () -> {
            play(true);
            windowWhenFaulty--;
        });
        assertThat(rig.finding().summary())
                .isEqualTo("The oplog of a covers 30 minutes, and a member that falls further behind needs a full"
                        + " resync; the slowest is 1 s behind.");
        assertThat(rig.finding().id()).isEqualTo(rig.spec().id("a").text());
        assertThat(rig.evidence())
                .isEqualTo(Map.of(
                        "member",
                        "a:1",
                        "window_seconds",
                        "30 minutes",
                        "lag_seconds",
                        "1 s",
                        "trend_seconds_per_minute",
                        "-60 s",
                        "oplog_bytes_per_second",
                        "2 MiB/s",
                        "bearable_bytes_per_second",
                        "1 MiB/s"));
        assertThat(rig.metric("oplog_window_seconds", "a")).hasValue(1800);
    }

    @ParameterizedTest
    @CsvSource({
        "3600, 0,",
        "3599, 0, WARNING",
        "8000, 2000,",
        "7999, 2000, WARNING",
        "4000, 2000, WARNING",
        "3999, 2000, CRITICAL",
        "20, 14, WARNING",
        "20, 15, CRITICAL"
    })
    void theWindowMustCoverTheMinimumAndTheLag(double window, double behind, Severity severity) {
        windowWhenFaulty = window;
        lag = behind;
        faulty(30);
        assertThat(rig.findings())
                .extracting(Diagnosis::severity)
                .isEqualTo(Stream.ofNullable(severity).toList());
    }

    @Test
    void itStaysUntilTheWindowIsATenthOverTheMinimum() {
        fire();
        windowWhenHealthy = 3959;
        healthy(120);
        assertThat(rig.findings()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"YOUNG, 60, FINE", "UNKNOWN, 60, BLIND", "UNKNOWN, 3600, FINE"})
    void aShortWindowCountsOnlyOnceTheOplogHasWrapped(
            MemberStatus.Fill filled, double window, CheckStatus.State state) {
        fill = filled;
        windowWhenFaulty = window;
        faulty(30);
        assertThat(rig.state()).isEqualTo(state);
    }

    @ParameterizedTest
    @CsvSource({"false, true, a: its primary does not report its oplog", "true, false, a: it has no primary"})
    void withoutThePrimarysOplogItIsBlind(boolean reports, boolean primary, String reason) {
        fire();
        reported = reports;
        hasPrimary = primary;
        healthy(120);
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.status().reason()).isEqualTo(reason);
    }

    @Test
    void ofTwoPrimariesTheLaterAnswerCounts() {
        healthy(22);
        rig.run(1, () -> rig.emit(status(Replies.SECONDARY, true, 9000)));
        assertThat(rig.metric("oplog_window_seconds", "a")).hasValue(9000);
    }

    @Test
    void aShortWindowIsFoundWithoutTheLag() {
        rig.lose(ReplicaStatus.class, Rig.Loss.REFUSED);
        assertThat(fire().summary()).endsWith("needs a full resync.");
        assertThat(rig.evidence()).doesNotContainKey("lag_seconds");
        assertThat(rig.status().isBlind()).isTrue();
    }

    @Test
    void losingSightOfTheLagDoesNotEndThePage() {
        lag = 2000;
        faulty(20);
        rig.lose(ReplicaStatus.class, Rig.Loss.FAILING);
        faulty(120);
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
    }

    @Test
    void itNamesTheTopWritersOfItsShard() {
        Key key = Facts.key("{_id: 1}");
        Namespace users = new Namespace("shop", "users");
        rig.run(200, () -> {
            rig.emit(
                    Facts.batch(
                            rig.millis(),
                            "a",
                            List.of(
                                    Facts.update(rig.millis(), Facts.ORDERS, key, "cart.items", 102_236, 3),
                                    Facts.update(rig.millis(), users, key, "seen", 860, 10))),
                    Facts.batch(
                            rig.millis(), "b", List.of(Facts.update(rig.millis(), users, key, "photo", 5_000_000, 1))));
            play(true);
        });
        assertThat(rig.finding().summary())
                .matches(".* The top writer is shop.orders \\(cart\\), with 30\\d KiB/s of 31\\d KiB/s.");
        assertThat(rig.finding().get(EvidenceKeys.TOP_WRITERS).orElseThrow())
                .containsOnlyKeys("shop.orders (cart)", "shop.users (seen)");
        assertThat(rig.evidence()).containsEntry("main_writer", "shop.orders");
        assertThat(rig.metric("written_oplog_bytes_per_second", "shop", "users", "a", "seen")
                        .orElseThrow())
                .isCloseTo(10_240, withinPercentage(1));
    }

    @Test
    void theKeysOfACollectionThatTurnsOutToHoldMapsAreNotNamed() {
        rig.run(60, () -> {
            Write write = Facts.update(rig.millis(), Facts.ORDERS, Facts.key("{_id: 1}"), "alice", 1000, 1);
            rig.emit(Facts.batch(rig.millis(), "a", List.of(write)));
            play(true);
        });
        assertThat(rig.finding().summary()).contains("shop.orders (alice)");
        rig.emit(new MapCollection(Facts.ORDERS));
        faulty(1);
        assertThat(rig.finding().summary())
                .contains("The top writer is shop.orders")
                .doesNotContain("alice");
    }

    @Test
    void aSecondaryWithAFarSmallerOplogIsAWarningThatNamesIt() {
        windowWhenFaulty = 60_000;
        secondarysShare = 0.01;
        lag = 400;
        faulty(30);
        assertThat(rig.finding().summary())
                .startsWith("The oplog of a:2, a secondary of a, covers 10 minutes. Once it is primary, a member");
        assertThat(rig.finding().severity()).isEqualTo(Severity.WARNING);
        assertThat(rig.metric("oplog_window_seconds", "a")).hasValue(60_000);
    }
}
