package io.mongowatch.detect.write;

import static io.mongowatch.detect.Facts.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.OwnRead;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.CollectionRemoval;
import io.mongowatch.model.write.Removals;
import io.mongowatch.model.write.Removals.Means;
import io.mongowatch.model.write.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DataLossTest extends DetectorTable {
    private static final OptionalDouble NONE = OptionalDouble.empty();

    private final List<Removals.Removal> log = new ArrayList<>();
    private final List<Write> unsent = new ArrayList<>();
    private Namespace namespace = ORDERS;
    private boolean exists = true;
    private boolean logComplete = true;
    private double documents = 100_000;
    private double readsPerSecond = 2;
    private double examinedPerRead = 1;
    private double reads;
    private double examined;
    private double writes;
    private double expired;
    private int deletingSeconds;
    private MemberStatus.Fill fill = MemberStatus.Fill.WRAPPED;
    private CollectionStats lastStats;
    private int healthySeconds;

    DataLossTest() {
        super(DataLoss::new, new Timing(20, 0, 15, 20, 60));
    }

    /** The fault is an empty collection, and the cure is a restore, which takes half a minute. */
    @Override
    protected void play(boolean faulty) {
        healthySeconds = faulty ? 0 : healthySeconds + 1;
        if (faulty && documents > 0) {
            deleteMany(documents);
        } else if (healthySeconds > 30) {
            documents = 100_000;
        }
        see();
    }

    private void see() {
        reads += readsPerSecond;
        examined += readsPerSecond * examinedPerRead;
        rig.emit(Facts.replicaSet("a"), exists ? Facts.catalog(namespace) : Facts.catalog());
        rig.emit(Facts.batch(rig.millis(), "a", List.copyOf(unsent)));
        unsent.clear();
        Operations.Operation running = new Operations.Operation(namespace, "remove", true, "1", "job", deletingSeconds);
        rig.emit(new Operations(rig.millis(), deletingSeconds > 0 ? List.of(running) : List.of(), false));
        if (rig.every(5)) {
            rig.emit(status());
        }
        if (rig.every(5) && exists) {
            ownRead();
            Work work = new Work(reads, writes, 0, 0, Optional.of(new Work.Cursors(examined, 0, 0, 0)));
            CollectionStats stats =
                    new CollectionStats(rig.millis(), namespace, false, Map.of("a", Facts.part(1e7, documents, work)));
            rig.emit(stats);
            CollectionWork.between(lastStats, stats).ifPresent(rig::emit);
            lastStats = stats;
        }
    }

    private void ownRead() {
        reads++;
        rig.emit(new OwnRead(namespace));
    }

    private MemberStatus status() {
        return new MemberStatus(
                rig.millis(),
                new MemberId("a", "a:1"),
                true,
                new MemberStatus.Load(NONE, NONE, OptionalDouble.of(expired)),
                NONE,
                Optional.of(new MemberStatus.Oplog(7200, NONE, fill)),
                new MemberStatus.Memory(NONE, NONE, NONE, NONE),
                new MemberStatus.Files(NONE, NONE, NONE, NONE));
    }

    private void write(Write.Op op, double count) {
        documents += op == Write.Op.DELETE ? -count : op == Write.Op.INSERT ? count : 0;
        unsent.add(new Write(rig.millis(), namespace, op, Facts.key("{_id: 1}"), (int) count, 0, List.of(), "", 0));
    }

    private void deleteMany(double count) {
        write(Write.Op.DELETE, count);
        writes++;
        log.add(new Removals.Removal(Means.DELETE, "cleanup", count));
    }

    private void remove(boolean dropped) {
        rig.emit(new CollectionRemoval(rig.millis(), namespace, dropped), new CollectionGone(namespace));
        exists = false;
        lastStats = null;
    }

    private void pass(int seconds) {
        rig.run(seconds, this::see);
    }

    /** Looks for a quarter of a minute in each half hour, which keeps a test of days short. */
    private void passRoughly(int seconds) {
        for (int left = seconds; left >= 15; left -= 1800) {
            rig.skip(Math.min(1800, left) - 15);
            pass(15);
        }
    }

    private void during(int seconds, Runnable each) {
        rig.run(seconds, () -> {
            each.run();
            see();
        });
    }

    private void assertNeverReported() {
        pass(90);
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.ended()).isEmpty();
    }

    @Override
    protected Observation answer(Probe probe) {
        return new Removals((Removals.Find) probe, List.copyOf(log), logComplete, 0);
    }

    @Test
    void anEmptiedCollectionPagesWithTheTimeTheApplicationAndTheOplogsReach() {
        assertThat(fire().summary())
                .isEqualTo("A deleteMany from cleanup removed 100,000 of the 100,000 documents of shop.orders, which"
                        + " is in use, at 2027-01-15T08:00:20Z. The oplog reaches back to before that until about"
                        + " 2027-01-15T10:00:00Z.");
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
        assertThat(rig.snapshot().findings().get(0).alerting().on()).isTrue();
        assertThat(rig.evidence()).containsEntry("operation", "deleteMany").containsEntry("app_name", "cleanup");
        assertThat(rig.metric("lost_documents")).hasValue(100_000);
    }

    @ParameterizedTest
    @CsvSource({"DROP, drop", "DROP_DATABASE, dropDatabase"})
    void aDropStaysListedForAnHourAcrossARestart(Means means, String operation) {
        fill = MemberStatus.Fill.YOUNG;
        pass(20);
        log.add(new Removals.Removal(means, "shell", 0));
        remove(true);
        pass(5);
        assertThat(rig.finding().summary())
                .isEqualTo("A " + operation + " from shell removed shop.orders, which was in use, with its 100,000"
                        + " documents at 2027-01-15T08:00:20Z. The oplog reaches back to before that, and is not yet"
                        + " dropping entries.");
        rig.restart();
        passRoughly(3500);
        assertThat(rig.findings()).hasSize(1);
        pass(130);
        assertThat(rig.ended()).hasSize(1);
        assertThat(rig.ended().get(0).episode().end().outcome()).isEqualTo(Outcome.NO_REPAIR_SEEN);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aRestoreClearsIt() {
        fire();
        documents = 95_000;
        pass(30);
        assertThat(rig.ended().get(0).episode().end().outcome()).isEqualTo(Outcome.CLEARED);
    }

    @Test
    void aDropIsReportedAlthoughTheApplicationMakesTheCollectionAgain() {
        readsPerSecond = 0;
        during(6, () -> write(Write.Op.INSERT, 1));
        remove(true);
        exists = true;
        documents = 0;
        during(12, () -> write(Write.Op.INSERT, 1));
        assertThat(rig.evidence()).containsEntry("operation", "drop").containsKey("note");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLossWhileTheAgentWasDownIsReported(boolean dropped) {
        pass(30);
        rig.skip(20);
        long lostMillis = rig.millis();
        if (dropped) {
            exists = false;
        } else {
            deleteMany(documents);
        }
        rig.skip(40);
        rig.restart();
        lastStats = null;
        pass(2);
        if (dropped) {
            rig.emit(new CollectionRemoval(lostMillis, namespace, true));
        }
        pass(15);
        assertThat(rig.evidence()).containsEntry("documents", "100,000");
        assertThat(rig.evidence().get("lost_at")).isBetween("2027-01-15T08:00:48Z", "2027-01-15T08:00:50Z");
    }

    @Test
    void aLongDeleteIsReportedWhileItRunsAndItsCountFollows() {
        documents = 1_000_000;
        pass(20);
        during(198, () -> {
            write(Write.Op.DELETE, 5000);
            deletingSeconds++;
        });
        assertThat(rig.evidence()).containsEntry("app_name", "job");
        deletingSeconds = 0;
        during(1, () -> write(Write.Op.DELETE, documents));
        pass(6);
        assertThat(rig.evidence()).containsEntry("documents", "1,000,000");
    }

    @Test
    void withoutALogTheCountersShowOneDelete() {
        rig.lose(Removals.Find.class, Rig.Loss.REFUSED);
        pass(20);
        deleteMany(documents);
        pass(20);
        assertThat(rig.evidence()).containsEntry("operation", "deleteMany").doesNotContainKey("app_name");
    }

    @ParameterizedTest
    @CsvSource({"100000, 90000, 1", "100000, 89000, 0", "10000, 10000, 1", "9999, 9999, 0"})
    void itTakesNineTenthsOfALargeCollection(double size, double deleted, int findings) {
        documents = size;
        pass(20);
        deleteMany(deleted);
        pass(20);
        assertThat(rig.findings()).hasSize(findings);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void expiryIsNoLoss(boolean logged) {
        logComplete = logged;
        pass(20);
        during(8, () -> {
            write(Write.Op.DELETE, 12_500);
            expired += 12_500;
            writes += 10;
            if (logged) {
                log.add(new Removals.Removal(Means.EXPIRY, "", 12_500));
            }
        });
        assertNeverReported();
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @ParameterizedTest
    @CsvSource({"1, 40, false", "500, 40, false", "1000, 5, false", "1, 40, true", "500, 10, true"})
    void aQueueThatDrainsIsNoLossEvenIfItIsThenDropped(double batch, int seconds, boolean dropped) {
        pass(20);
        during(seconds, () -> {
            write(Write.Op.DELETE, 100_000.0 / seconds);
            writes += 100_000.0 / seconds / batch;
        });
        pass(6);
        if (dropped) {
            log.add(new Removals.Removal(Means.DROP, "worker", 0));
            remove(true);
        }
        assertNeverReported();
    }

    @ParameterizedTest
    @CsvSource({"orders, 20,", "orders, 90, WARNING", "tmp_orders, 90,", "tmp_orders, 3700, CRITICAL"})
    void aNewCollectionIsScratchUntilItHasBeenInSteadyUse(String name, int usedSeconds, Severity severity) {
        namespace = new Namespace("shop", name);
        exists = false;
        pass(20);
        exists = true;
        documents = 0;
        during(150, () -> write(Write.Op.INSERT, 100));
        pass(Math.min(90, usedSeconds));
        passRoughly(Math.max(0, usedSeconds - 90));
        remove(true);
        pass(60);
        assertThat(rig.findings().stream().map(finding -> finding.severity()).findFirst())
                .isEqualTo(Optional.ofNullable(severity));
    }

    @Test
    void anImportDoesNotMakeOldDocumentsScratch() {
        pass(20);
        during(10, () -> write(Write.Op.INSERT, 20_000));
        pass(5);
        deleteMany(documents);
        pass(15);
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
    }

    @ParameterizedTest
    @CsvSource({"the agent, 0, 0", "a dump, 3, 50000", "an exporter, 5, 0", "an audit, 2, 500"})
    void readsThatAreNoApplicationsAreNoUse(String reader, double perSecond, double examinedByEach) {
        readsPerSecond = perSecond;
        examinedPerRead = examinedByEach;
        during(60, () -> {
            for (int page = 0; page < 5 && reader.equals("the agent"); page++) {
                ownRead();
            }
        });
        remove(true);
        assertNeverReported();
    }

    @ParameterizedTest
    @CsvSource({"4, 8, 1", "1, 8, 0", "4, 26, 0"})
    void useDuringTheDayStillCountsAtNight(int usedHours, int idleHours, int warnings) {
        passRoughly(usedHours * 3600 - 60);
        readsPerSecond = 0;
        passRoughly(idleHours * 3600);
        remove(true);
        pass(15);
        assertThat(rig.findings()).hasSize(warnings).allMatch(finding -> finding.severity() == Severity.WARNING);
    }

    @Test
    void aRenameIsNoLossAlthoughTheCatalogShowsItFirst() {
        pass(20);
        exists = false;
        pass(10);
        remove(false);
        assertNeverReported();
    }

    @Test
    void aDropJustBeforeAnotherCollectionTakesTheNameIsNoLoss() {
        pass(20);
        remove(true);
        pass(1);
        remove(false);
        exists = true;
        documents = 50;
        assertNeverReported();
    }

    @Test
    void aShardsDropOfACollectionThatHasMovedIsNoLossAndALaterOneIs() {
        pass(20);
        remove(true);
        exists = true;
        assertNeverReported();
        remove(true);
        pass(10);
        assertThat(rig.findings()).hasSize(1);
    }

    @Test
    void aCollectionThatAGrantHidesIsNoLoss() {
        pass(20);
        rig.run(
                90,
                () -> rig.emit(
                        new Catalog(Map.of(), false, false, Set.of(), Set.of()),
                        Facts.batch(rig.millis(), "a", List.of())));
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void aCollectionThatVanishesUnexplainedIsUnknown() {
        logComplete = false;
        pass(20);
        exists = false;
        assertNeverReported();
        assertThat(rig.status().reason())
                .isEqualTo("shop.orders: its documents are gone, and no log or feed shows how");
    }

    @Test
    void theThirdNightOfEmptyingAndLoadingIsAHabit() {
        List<Boolean> alerted = new ArrayList<>();
        for (int night = 0; night < 3; night++) {
            passRoughly(300);
            pass(20);
            deleteMany(documents);
            pass(20);
            alerted.add(rig.snapshot().findings().get(0).alerting().on());
            documents = 100_000;
            pass(60);
            rig.skip(86_400 - 400);
        }
        assertThat(alerted).containsExactly(true, true, false);
    }
}
