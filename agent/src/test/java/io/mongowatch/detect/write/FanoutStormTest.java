package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_RATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Input;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.Write;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FanoutStormTest extends DetectorTable {
    private static final MemberId PRIMARY = new MemberId("a", "a:1");
    private static final OptionalDouble NONE = OptionalDouble.empty();

    private int perSecond = 15_000;

    private Write.Op op = Write.Op.UPDATE;
    private Origin origin = Origin.LISTED;
    private boolean capped;
    private CollectionStats lastStats;
    private int documentsPerOperation = 1;
    private int runningSeconds;
    private double operations = 1e6;
    private double ttlDeletes = 1e6;

    /** What makes the writes, and how it looks in the list of operations. */
    enum Origin {
        LISTED,
        UNLISTED,
        CROWDED_OUT,
        BESIDE_TAILING_CURSORS,
        SINGLE_WRITES,
        TTL
    }

    FanoutStormTest() {
        super(FanoutStorm::new, new Timing(11, 2, 4, 30, 36));
        rig.set("listed_for", 20);
    }

    @Override
    protected void play(boolean faulty) {
        boolean justEnded = !faulty && runningSeconds > 0;
        runningSeconds = faulty ? runningSeconds + 1 : 0;
        int documents = faulty ? perSecond : 0;
        if (origin == Origin.TTL) {
            ttlDeletes += documents;
        }
        // The server counts an operation when it ends.
        operations +=
                origin == Origin.SINGLE_WRITES ? Math.floorDiv(documents, documentsPerOperation) : justEnded ? 1 : 0;
        rig.emit(Facts.batch(rig.millis(), "a", faulty ? List.of(write(documents)) : List.of()));
        if (rig.every(5)) {
            Work work = new Work(0, operations, 0, 0, Optional.empty());
            CollectionStats stats =
                    new CollectionStats(rig.millis(), Facts.ORDERS, capped, Map.of("a", Facts.part(1e9, 1e7, work)));
            rig.emit(Facts.replicaSet("a"), list(), status(), stats);
            CollectionWork.between(lastStats, stats).ifPresent(rig::emit);
            lastStats = stats;
        }
    }

    private Write write(int documents) {
        return new Write(
                rig.millis() - 1,
                Facts.ORDERS,
                op,
                Facts.key("{_id: 1}"),
                documents,
                36,
                op == Write.Op.UPDATE ? List.of("course.title") : List.of(),
                "",
                0);
    }

    private MemberStatus status() {
        return new MemberStatus(
                rig.millis(),
                PRIMARY,
                true,
                new MemberStatus.Load(NONE, NONE, OptionalDouble.of(ttlDeletes)),
                NONE,
                Optional.empty(),
                new MemberStatus.Memory(NONE, NONE, NONE, NONE),
                new MemberStatus.Files(NONE, NONE, NONE, NONE));
    }

    private Operations list() {
        Namespace other = new Namespace("shop", "log");
        List<Operations.Operation> running = new ArrayList<>();
        if (runningSeconds > 0 && (origin == Origin.LISTED || origin == Origin.BESIDE_TAILING_CURSORS)) {
            running.add(new Operations.Operation(
                    Facts.ORDERS,
                    op == Write.Op.DELETE ? "remove" : "update",
                    true,
                    "a:7",
                    "admin-ui",
                    runningSeconds));
        }
        if (origin == Origin.CROWDED_OUT) {
            running.add(new Operations.Operation(other, "update", true, "a:8", "batch", 900));
            running.add(new Operations.Operation(other, "transaction", false, "a:9", "batch", 900));
        } else if (origin == Origin.BESIDE_TAILING_CURSORS) {
            running.add(new Operations.Operation(other, "getmore", false, "a:8", "tailer", 900));
        }
        return new Operations(
                rig.millis(), running, origin == Origin.CROWDED_OUT || origin == Origin.BESIDE_TAILING_CURSORS);
    }

    @Override
    protected Observation answer(Probe probe) {
        return list();
    }

    private void storm(int seconds) {
        healthy(11);
        faulty(seconds);
        healthy(10);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "UPDATE | An updateMany from admin-ui rewrote course in about 60,000 | command.multi",
                "REPLACE | An updateMany from admin-ui rewrote about 60,000 | command.multi",
                "DELETE | A deleteMany from admin-ui deleted about 60,000 | command.limit"
            })
    void aRunningStormNamesItsApplicationAndOperation(Write.Op kind, String opening, String confirm) {
        op = kind;
        Diagnosis finding = fire();
        assertThat(finding.summary()).isEqualTo(opening + " documents of shop.orders in 4 s, and is still running.");
        assertThat(List.of(finding.culprit(), finding.shard())).containsExactly("admin-ui", "a");
        assertThat(finding.confirm().text()).contains("currentOp", confirm);
        assertThat(rig.evidence())
                .containsEntry("opid", "a:7")
                .containsEntry("running", "yes")
                .containsEntry("oplog_bytes", "11.4 MiB")
                .doesNotContainKey("note");
        assertThat(finding.get(DOCUMENT_RATE).orElseThrow()).isCloseTo(15_000, withinPercentage(1));
        assertThat(rig.metric("fanout_documents", "shop", "orders")).hasValue(60_000);
    }

    @ParameterizedTest
    @CsvSource({"44999,", "45000, WARNING", "1999999, WARNING", "2000000, CRITICAL"})
    void itsSeverityFollowsTheDocumentsChanged(int documents, Severity severity) {
        perSecond = documents;
        origin = Origin.UNLISTED;
        storm(1);
        assertThat(rig.findings())
                .extracting(Diagnosis::severity)
                .isEqualTo(Stream.ofNullable(severity).toList());
    }

    @ParameterizedTest
    @CsvSource({
        "UNLISTED, 4, the write was not caught running",
        "CROWDED_OUT, 4, more multi-document writes were running than the agent lists",
        "CROWDED_OUT, 40, more multi-document writes were running than the agent lists"
    })
    void aStormThatIsNotInTheListIsToldByTheCountersAndSaysWhyItNamesNobody(Origin from, int seconds, String why) {
        origin = from;
        healthy(11);
        faulty(seconds);
        assertThat(rig.status().reason()).isEqualTo("shop.orders: a burst of writes is not explained yet");
        healthy(10);
        assertThat(rig.finding().summary())
                .startsWith("An updateMany rewrote course in")
                .endsWith(" in " + seconds + " s.");
        assertThat(rig.finding().culprit()).isEqualTo("course");
        assertThat(rig.finding().confirm().text()).contains("$collStats");
        assertThat(rig.evidence())
                .containsEntry("running", "no")
                .containsEntry("fields", "course.title")
                .doesNotContainKey("app_name");
        assertThat(rig.evidence().get("note")).contains(why);
    }

    @Test
    void aListCutAmongTailingCursorsStillNamesTheApplicationAndShowsTheEnd() {
        origin = Origin.BESIDE_TAILING_CURSORS;
        storm(4);
        assertThat(rig.evidence()).containsEntry("app_name", "admin-ui").containsEntry("running", "no");
    }

    @ParameterizedTest
    @CsvSource({
        "UPDATE, SINGLE_WRITES, false, 4, FINE",
        "UPDATE, SINGLE_WRITES, false, 60, FINE",
        "DELETE, TTL, false, 4, FINE",
        "DELETE, UNLISTED, true, 4, FINE",
        "DELETE, UNLISTED, false, 4, FIRING"
    })
    void singleWritesExpiryAndCappedDeletesAreNoStorm(
            Write.Op kind, Origin from, boolean isCapped, int seconds, CheckStatus.State state) {
        op = kind;
        origin = from;
        capped = isCapped;
        storm(seconds);
        assertThat(rig.state()).isEqualTo(state);
    }

    @ParameterizedTest
    @CsvSource({"-1, FINE", "2999, FIRING", "3000, FINE"})
    void itTakesTwentyDocumentsToAnOperation(int otherOperations, CheckStatus.State state) {
        origin = Origin.UNLISTED;
        healthy(11);
        faulty(4);
        operations += otherOperations;
        healthy(10);
        assertThat(rig.state()).isEqualTo(state);
    }

    private void assertEndsUnexplained() {
        assertThat(rig.state()).isEqualTo(CheckStatus.State.WARMING);
        healthy(55);
        assertThat(rig.status().reason()).isEqualTo("shop.orders: a burst of writes could not be told from a storm");
        healthy(20);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @ParameterizedTest
    @ValueSource(classes = {CollectionStats.class, MemberStatus.class})
    void withoutItsCountersABurstIsUnknown(Class<? extends Input> counters) {
        op = Write.Op.DELETE;
        origin = Origin.UNLISTED;
        healthy(11);
        rig.lose(counters, Rig.Loss.FAILING);
        storm(4);
        assertEndsUnexplained();
    }

    @Test
    void countersThatBeginAfterTheBurstDoNotRuleOutAStorm() {
        origin = Origin.UNLISTED;
        healthy(11);
        faulty(4);
        rig.emit(new CounterReset(PRIMARY, true));
        healthy(10);
        assertEndsUnexplained();
    }

    @Test
    void expiryCountersThatBeginAfterTheBurstDoNotRuleOutAStorm() {
        op = Write.Op.DELETE;
        origin = Origin.UNLISTED;
        rig.lose(MemberStatus.class, Rig.Loss.FAILING);
        healthy(11);
        faulty(4);
        rig.regain(MemberStatus.class);
        healthy(10);
        assertEndsUnexplained();
    }

    @Test
    void aLongBurstDuringWhichNoOperationsWereListedIsUnknown() {
        healthy(11);
        rig.lose(Operations.class, Rig.Loss.FAILING);
        faulty(25);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.BLIND);
        rig.regain(Operations.class);
        faulty(10);
        assertThat(rig.status().reason()).isEqualTo("shop.orders: a burst of writes could not be told from a storm");
    }

    @Test
    void writesThatGoOnLongAfterTheirOperationWereNoStorm() {
        fire();
        origin = Origin.SINGLE_WRITES;
        faulty(30);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void operationsAreListedEachSecondOnlyAsAStormBegins() {
        healthy(11);
        assertThat(rig.asked(Probe.ListOperations.class)).isEmpty();
        faulty(40);
        assertThat(rig.asked(Probe.ListOperations.class)).hasSize(8);
    }

    @Test
    void aStormThatHasEndedStaysListedAcrossARestartForTheRestOfItsTime() {
        rig.set("listed_for", 100);
        storm(4);
        rig.restart();
        healthy(100);
        assertThat(rig.evidence()).containsEntry("documents", "60,000");
        healthy(10);
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void aSlowStormThatOutlastsARestartDoesNotResolveWhileItIsCountedAgain() {
        fire();
        rig.restart();
        perSecond = 500;
        faulty(80);
        assertThat(rig.snapshot().resolved()).isEmpty();
        assertThat(rig.findings()).hasSize(1);
    }

    @Test
    void aDroppedCollectionEndsItsFinding() {
        fire();
        rig.emit(new CollectionGone(Facts.ORDERS));
        healthy(16);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @ParameterizedTest
    @CsvSource({"UPDATE, true, WARNING", "DELETE, false, WARNING"})
    void anUpdateAlertsAtOnceAndADeleteDoesNot(Write.Op kind, boolean alerting, Severity severity) {
        op = kind;
        perSecond = kind == Write.Op.DELETE ? 1_000_000 : 15_000;
        storm(4);
        assertThat(rig.snapshot().findings())
                .extracting(finding -> finding.alerting().on(), Finding::severity)
                .containsExactly(tuple(alerting, severity));
        healthy(40);
        assertThat(rig.ended()).singleElement().satisfies(ended -> {
            assertThat(ended.episode().end().outcome()).isEqualTo(Outcome.FINISHED);
            assertThat(Duration.between(ended.startedAt(), ended.episode().end().endedAt())
                            .toSeconds())
                    .isBetween(4L, 12L);
        });
    }

    @ParameterizedTest
    @CsvSource({"200, 50, FIRING", "200, 5, FIRING", "200, 4, FINE", "140, 20, FINE", "5000, 1, FINE"})
    void manySmallUpdatesOfManyAddUp(int rate, int each, CheckStatus.State state) {
        origin = Origin.SINGLE_WRITES;
        perSecond = rate;
        documentsPerOperation = each;
        faulty(400);
        assertThat(rig.state()).isEqualTo(state);
    }

    @Test
    void aSumIsAStateThatOutlastsARestartAndAlertsWhenItLasts() {
        origin = Origin.SINGLE_WRITES;
        perSecond = 200;
        documentsPerOperation = 50;
        faulty(400);
        assertThat(rig.finding().summary())
                .isEqualTo(
                        "About 1,200 small updateMany rewrote course in 60,000 documents of shop.orders in 5 minutes.");
        assertThat(rig.snapshot().findings().get(0).alerting().on()).isFalse();
        rig.restart();
        faulty(500);
        assertThat(rig.snapshot().findings())
                .singleElement()
                .matches(finding -> finding.alerting().on());
        healthy(220);
        assertThat(rig.ended()).hasSize(1);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void manyUpdatesAreUnknownWhileTheirOperationsAreNotCounted() {
        origin = Origin.SINGLE_WRITES;
        perSecond = 200;
        rig.lose(CollectionWork.class, Rig.Loss.SILENT);
        faulty(300);
        assertThat(rig.status().reason()).contains("the operations behind them have not been counted");
    }
}
