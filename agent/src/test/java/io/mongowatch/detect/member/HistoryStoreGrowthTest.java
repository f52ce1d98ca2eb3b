package io.mongowatch.detect.member;

import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Input;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.DiskUse;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HistoryStoreGrowthTest extends DetectorTable {
    private static final long HEALTHY_STEP = 10 * MIB;

    private double stepWhenFaulty = 32.0 * MIB;
    private double sizeBytes = 100.0 * MIB;
    private boolean faultySinceCheckpoint;
    private double modifies;
    private double modifiedBytes;
    private double documentBytes = MIB;
    private double averageBytes = KIB;
    private int updatesPerPoll = 10;
    private List<Write> writes = List.of();
    private String streamShard = "a";
    private boolean majority = true;
    private double commitLag;
    private double transactionSeconds = 1;
    private boolean counted = true;
    private boolean reported = true;
    private boolean hiddenUnknown;
    private boolean secondaryListed = true;
    private Topology topology = Facts.replicaSet("a");
    private @Nullable CollectionStats earlier;

    HistoryStoreGrowthTest() {
        super(HistoryStoreGrowth::new, new Timing(70, 0, 60, 100, 230));
    }

    /** Large documents are always updated, and the secondary's store takes a step at each checkpoint. */
    @Override
    protected void play(boolean faulty) {
        faultySinceCheckpoint |= faulty;
        if (rig.every(60)) {
            sizeBytes += faultySinceCheckpoint ? stepWhenFaulty : (double) HEALTHY_STEP;
            faultySinceCheckpoint = false;
        }
        rig.emit(Facts.batch(rig.millis(), streamShard, writes));
        if (rig.every(5)) {
            modifies += updatesPerPoll;
            modifiedBytes += updatesPerPoll * documentBytes;
            Work work = new Work(
                    0,
                    modifies,
                    0,
                    0,
                    Optional.of(new Work.Cursors(0, modifies, modifiedBytes, 0)).filter(cursors -> counted));
            CollectionStats stats = new CollectionStats(
                    rig.millis(), Facts.ORDERS, false, Map.of("a", Facts.part(1000 * averageBytes, 1000, work)));
            rig.emit(
                    topology,
                    new Roster(
                            new ShardId("a"),
                            secondaryListed ? Set.of(Replies.PRIMARY, Replies.SECONDARY) : Set.of(Replies.PRIMARY),
                            !hiddenUnknown),
                    Replies.set(rig.millis(), majority, commitLag),
                    Replies.historyStore(rig.millis(), Replies.PRIMARY, OptionalDouble.of(sizeBytes / 4)),
                    Replies.historyStore(
                            rig.millis(), Replies.SECONDARY, reported ? OptionalDouble.of(sizeBytes) : Replies.NONE),
                    CollectionWork.between(earlier, stats).orElseThrow(),
                    new Operations(
                            rig.millis(),
                            List.of(operation("update", 500), operation("transaction", transactionSeconds)),
                            false));
            earlier = stats;
        }
    }

    private static Operations.Operation operation(String op, double seconds) {
        return new Operations.Operation(Facts.ORDERS, op, false, "1", op + "-app", seconds);
    }

    private String cause() {
        return rig.findings().isEmpty() ? rig.state().label() : rig.finding().culprit();
    }

    @Test
    void itNamesTheMemberThatGrewMostAndTheCollection() {
        stepWhenFaulty = 110.0 * MIB;
        Diagnosis finding = fire();
        assertThat(finding.summary())
                .isEqualTo("The history store on a:2 grew from 110 MiB to 230 MiB;"
                        + " each update of a large document in shop.orders keeps an old version of it.");
        assertThat(List.of(finding.id(), finding.namespace()))
                .containsExactly(rig.spec().id("a").text(), Facts.ORDERS);
        assertThat(rig.evidence())
                .isEqualTo(Map.of(
                        "member",
                        "a:2",
                        "size_bytes",
                        "230 MiB",
                        "growth_bytes_per_second",
                        "953 KiB/s",
                        "cause",
                        "large_document_updates"));
        assertThat(rig.metric("history_store_bytes", "a", "a:2")).hasValue(230.0 * MIB);
    }

    @ParameterizedTest
    @CsvSource({
        "32, false, 0, 1, lost_majority",
        "31.9, false, 0, 1, fine",
        "32, true, 61, 1, lost_majority",
        "32, true, 60, 44, fine",
        "32, true, 0, 45, long_transaction",
        "1023, true, 0, 1, fine",
        "1024, true, 0, 1, unknown"
    })
    void aRiseNeedsACauseUnlessItIsFarLarger(
            double stepMib, boolean commits, double uncommitted, double open, String cause) {
        updatesPerPoll = 0;
        stepWhenFaulty = stepMib * MIB;
        majority = commits;
        commitLag = uncommitted;
        transactionSeconds = open;
        faulty(70);
        assertThat(cause()).isEqualTo(cause);
    }

    @Test
    void aTransactionIsNamedUntilItIsOlderThanTheRise() {
        updatesPerPoll = 0;
        transactionSeconds = 50;
        assertThat(fire().summary()).endsWith("a transaction has held its snapshot for 50 s.");
        assertThat(rig.evidence()).containsEntry("app_name", "transaction-app");
        transactionSeconds = 1;
        faulty(200);
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.status().reason())
                .isEqualTo("a: its history store still grows, but the cause is no longer seen");
    }

    @ParameterizedTest
    @CsvSource({
        "1, 16, 10000, fine",
        "1, 144, 10, large_document_updates",
        "1, 143, 10, fine",
        "20, 80, 1000, fine",
        "20, 82, 1000, large_document_updates",
        "500, 128, 1000, fine",
        "500, 256, 10, large_document_updates"
    })
    void manyOrdinaryUpdatesDoNotAddUpToALargeOne(double averageKib, double updatedKib, int updates, String cause) {
        averageBytes = averageKib * KIB;
        documentBytes = updatedKib * KIB;
        updatesPerPoll = updates;
        faulty(70);
        assertThat(cause()).isEqualTo(cause);
    }

    @ParameterizedTest
    @CsvSource({
        "REPLACE, 256, 1, a, 32, large_document_updates", "REPLACE, 255, 1, a, 32, fine", "INSERT, 256, 1, a, 32, fine",
        "UPDATE, 256, 1, b, 32, fine", "UPDATE, 256, 1, '', 32, large_document_updates", "UPDATE, 256, 1, a, 33, fine",
        "UPDATE, 256, 4, a, 100, large_document_updates"
    })
    void largeWritesOnTheShardMustExplainHalfOfTheRise(
            Write.Op op, int kib, int weight, String shard, double stepMib, String cause) {
        updatesPerPoll = 0;
        streamShard = shard;
        stepWhenFaulty = stepMib * MIB;
        // 72 of these, less what has faded, are just over 16 MiB.
        writes = List.of(
                new Write(rig.millis(), Facts.ORDERS, op, Facts.key("{_id: 1}"), weight, kib * 1024, List.of(), "", 0));
        faulty(72);
        assertThat(cause()).isEqualTo(cause);
    }

    @ParameterizedTest
    @CsvSource({"UPDATE, large_document_updates", "DELETE, fine"})
    void countersFromBeforeTheStartCountOnlyIfTheCollectionIsStillUpdated(Write.Op op, String cause) {
        updatesPerPoll = 0;
        modifies = 100;
        modifiedBytes = 100.0 * MIB;
        writes = List.of(new Write(rig.millis(), Facts.ORDERS, op, Facts.key("{_id: 1}"), 1, 10, List.of(), "", 0));
        faulty(70);
        assertThat(cause()).isEqualTo(cause);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void updatesThatAreLongOverOrInADroppedCollectionAreNotBlamed(boolean dropped) {
        documentBytes = 10.0 * MIB;
        healthy(70);
        updatesPerPoll = 0;
        if (dropped) {
            rig.emit(new CollectionGone(Facts.ORDERS));
        } else {
            healthy(300);
        }
        faulty(60);
        assertThat(cause()).isEqualTo("fine");
    }

    @ParameterizedTest
    @ValueSource(classes = {WriteBatch.class, Operations.class, ReplicaStatus.class})
    void aRiseIsNotFineIfACauseCouldNotBeLookedFor(Class<? extends Input> input) {
        updatesPerPoll = 0;
        healthy(70);
        rig.lose(input, Rig.Loss.BLIND);
        faulty(60);
        assertThat(rig.status().label()).isEqualTo("unknown");
        rig.restart();
        faulty(130);
        assertThat(rig.status().label()).isEqualTo("unknown");
    }

    @Test
    void aRiseIsNotFineIfTheCountersAreWithheld() {
        counted = false;
        faulty(70);
        assertThat(cause()).isEqualTo("partial");
    }

    @Test
    void aStandaloneServerNeedsNoStreamOrMajority() {
        topology = new Topology(Topology.Kind.STANDALONE, "8.0.0", topology.shards());
        updatesPerPoll = 0;
        rig.lose(WriteBatch.class, Rig.Loss.SILENT);
        rig.lose(ReplicaStatus.class, Rig.Loss.SILENT);
        faulty(70);
        assertThat(cause()).isEqualTo("fine");
    }

    @Test
    void aReplyWithoutItsWiredTigerFiguresIsBlind() {
        reported = false;
        healthy(120);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.BLIND);
        assertThat(rig.status().reason()).isEqualTo("a: a:2: it does not report its history store");
    }

    @Test
    void aRoundBetweenAResetAndTheMembersNextStatusKeepsTheFinding() {
        majority = false;
        stepWhenFaulty = 2048.0 * MIB;
        fire();
        rig.run(
                1,
                () -> rig.emit(new CounterReset(Replies.SECONDARY, false), new CounterReset(Replies.PRIMARY, false)));
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.state()).isNotEqualTo(CheckStatus.State.BLIND);
    }

    @Test
    void aRestartedMemberIsWatchedOverACheckpointAgain() {
        healthy(70);
        rig.emit(new CounterReset(Replies.SECONDARY, true));
        healthy(65);
        assertThat(rig.status().reason()).isEqualTo("a: a:2: waiting for a checkpoint");
        healthy(1);
        assertThat(cause()).isEqualTo("fine");
    }

    @Test
    void aShardThatFiresAfterOneCheckpointIsNotAlsoWarming() {
        faulty(80);
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.status().unjudged().count()).isZero();
    }

    @Test
    void afterARestartAFindingWaitsForTwoCheckpoints() {
        fire();
        rig.restart();
        stepWhenFaulty = 0;
        healthy(135);
        assertThat(rig.findings()).hasSize(1);
        healthy(10);
        assertThat(cause()).isEqualTo("fine");
    }

    @ParameterizedTest
    @CsvSource({"true, partial", "false, large_document_updates"})
    void whileHiddenMembersAreNotKnownOnlyAFindingOnAListedOneEnds(boolean listed, String cause) {
        fire();
        hiddenUnknown = true;
        secondaryListed = listed;
        healthy(230);
        assertThat(cause()).isEqualTo(cause);
    }

    @ParameterizedTest
    @CsvSource({"100, 100000, false", "1024, 100000, true", "100, 1000, true"})
    void itAlertsFromAGibibyteOrATenthOfTheFreeDisk(double mib, double freeMib, boolean alerting) {
        sizeBytes = mib * MIB;
        rig.run(700, () -> {
            rig.emit(new DiskUse(rig.millis(), new ShardId("a"), 0, freeMib * MIB));
            play(true);
        });
        assertThat(rig.snapshot().findings().get(0).alerting().on()).isEqualTo(alerting);
    }

    @Test
    void aLargeStoreThatLevelsOffStaysOneFindingUntilItsCauseEnds() {
        sizeBytes = 2000.0 * MIB;
        fire();
        stepWhenFaulty = 0;
        faulty(600);
        assertThat(rig.finding().summary()).startsWith("The history store on a:2 stays at 2 GiB;");

        updatesPerPoll = 0;
        faulty(600);
        assertThat(cause()).isEqualTo("fine");
    }
}
