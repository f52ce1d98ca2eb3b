package io.mongowatch.detect.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.Answer;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.FailedWrite;
import io.mongowatch.model.write.FinishedWrite;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FanoutInterruptedTest extends DetectorTable {
    /**
     * A job runs this often. With the fault, its time limit stops it each time; without, it is a rerun, which is a
     * cure.
     */
    private static final int JOB_SECONDS = 10;

    private final List<FailedWrite> log = new ArrayList<>();
    private final List<FinishedWrite> finished = new ArrayList<>();
    private FailedWrite.Multi multi = FailedWrite.Multi.STATED;
    private int documents = 1000;
    private Write.Op op = Write.Op.UPDATE;
    private String path = "course.title";
    private String appName = "admin-ui";
    private List<String> setFields = List.of("course.title");
    private OptionalDouble remaining = OptionalDouble.of(1250);
    private boolean logReachesBack = true;
    private Writer writer = Writer.UNKNOWN;

    FanoutInterruptedTest() {
        super(FanoutInterrupted::new, new Timing(18, 0, 10, 12, 30));
    }

    @Override
    protected void play(boolean faulty) {
        boolean runs = rig.every(JOB_SECONDS);
        emit(runs ? documents : 0);
        if (runs && faulty) {
            fail();
        }
    }

    private void emit(int changed) {
        Write write = new Write(
                rig.millis() - 1,
                Facts.ORDERS,
                op,
                Facts.key("{_id: 1}"),
                changed,
                36,
                op == Write.Op.UPDATE ? List.of(path) : List.of(),
                "",
                0,
                writer,
                0);
        rig.emit(Facts.replicaSet("a"), Facts.batch(rig.millis(), "a", changed > 0 ? List.of(write) : List.of()));
    }

    private void fail() {
        fail(1);
    }

    private void fail(int afterSeconds) {
        log.add(new FailedWrite(
                rig.millis() - 1000L * afterSeconds,
                rig.millis(),
                op == Write.Op.DELETE,
                multi,
                "MaxTimeMSExpired",
                appName,
                List.of("course.id"),
                setFields,
                remaining));
    }

    private void idle(int seconds) {
        rig.run(seconds, () -> emit(0));
    }

    @Override
    protected Observation answer(Probe probe) {
        Probe.FindFailedWrite search = (Probe.FindFailedWrite) probe;
        return new Answer.LogSearch(
                search,
                log.stream()
                        .filter(write -> write.atMillis() >= search.sinceMillis())
                        .toList(),
                List.copyOf(finished),
                logReachesBack);
    }

    @Test
    void itSaysHowFarTheWriteGotAndHowToCountTheRest() {
        Diagnosis finding = fire();
        assertThat(finding.summary())
                .isEqualTo("MaxTimeMSExpired stopped an updateMany on shop.orders with about 1,000 changed and 1,250"
                        + " not; nothing rolls back.");
        assertThat(List.of(finding.culprit(), finding.shard())).containsExactly("admin-ui", "a");
        assertThat(rig.evidence())
                .containsEntry("error", "MaxTimeMSExpired")
                .containsEntry("remaining", "1,250")
                .containsEntry("fields", "course.title");
        assertThat(finding.confirm().text())
                .endsWith(".countDocuments({$and: [{\"course.id\": \"<as in the original filter>\", }, {$nor:"
                        + " [{\"course.title\": \"<the new value>\", }]}]})");
        assertThat(rig.metric("interrupted_documents", "shop", "orders")).hasValue(1000);
    }

    @Test
    void aDeleteIsCountedByItsFilterAlone() {
        op = Write.Op.DELETE;
        setFields = List.of();
        remaining = OptionalDouble.empty();
        Diagnosis finding = fire();
        assertThat(finding.summary())
                .isEqualTo("MaxTimeMSExpired stopped a deleteMany on shop.orders with about 1,000 changed; nothing"
                        + " rolls back.");
        assertThat(finding.confirm().text()).doesNotContain("$nor");
    }

    @Test
    void whatTheLogDoesNotNameComesFromTheStream() {
        appName = "";
        setFields = List.of();
        Diagnosis finding = fire();
        assertThat(finding.culprit()).isEqualTo("course");
        assertThat(finding.confirm().text()).contains("$nor: [{\"course.title\"");
    }

    @ParameterizedTest
    @CsvSource({
        "1000, 1, course.name, FIRING",
        "999, 1, course.name, FINE",
        "1000, 0, course.name, FINE",
        "1000, 1, price, FINE"
    })
    void itTakesALargeBurstOnTheFailedWritesFieldWithDocumentsLeft(
            int changed, double left, String field, CheckStatus.State state) {
        documents = changed;
        remaining = OptionalDouble.of(left);
        setFields = List.of(field);
        faulty(18);
        assertThat(rig.state()).isEqualTo(state);
    }

    @ParameterizedTest
    @CsvSource({
        "1250, 1000, course.title, 0",
        "1250, 999, course.title, 1",
        "1250, 5000, price, 1",
        "500, 400, course.title, 0",
        ", 1000, course.title, 0",
        ", 999, course.title, 1"
    })
    void aRerunMustCoverFourFifthsOfWhatWasLeftOnTheSameField(Double left, int rerun, String field, int findings) {
        remaining = left == null ? OptionalDouble.empty() : OptionalDouble.of(left);
        fire();
        documents = rerun;
        path = field;
        healthy(30);
        assertThat(rig.findings()).hasSize(findings);
    }

    @Test
    void aRestartKeepsTheFindingUntilARerun() {
        Diagnosis finding = fire();
        rig.restart();
        idle(300);
        documents = 999;
        healthy(30);
        assertThat(rig.finding()).isEqualTo(finding);
        assertThat(rig.metric("interrupted_documents", "shop", "orders")).hasValue(1000);
        documents = 1000;
        healthy(30);
        assertThat(rig.findings()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void withoutARerunItEndsWithItsListingTime(boolean restart) {
        rig.set("listed_for", 100);
        fire();
        idle(50);
        if (restart) {
            rig.restart();
        }
        idle(55);
        assertThat(rig.findings()).hasSize(1);
        idle(10);
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.ended().get(0).episode().end().outcome()).isEqualTo(Outcome.NO_REPAIR_SEEN);
    }

    @Test
    void onlyARerunClearsIt() {
        fire();
        healthy(30);
        assertThat(rig.ended().get(0).episode().end().outcome()).isEqualTo(Outcome.CLEARED);
    }

    @Test
    void aLoopOfSingleWritesCanBeTheRerunAndNeedsNoSearch() {
        fire();
        idle(10);
        int searches = rig.asked(Probe.FindFailedWrite.class).size();
        writer = new Writer(Writer.Kind.RETRYABLE, 1);
        healthy(40);
        assertThat(rig.ended().get(0).episode().end().outcome()).isEqualTo(Outcome.CLEARED);
        assertThat(rig.asked(Probe.FindFailedWrite.class)).hasSize(searches);
    }

    /** One write that is listed as running, and changes so many documents each second. */
    private void runListed(int seconds, int perSecond, long beganMillis) {
        rig.run(seconds, () -> {
            emit(perSecond);
            double age = (rig.millis() - beganMillis) / 1000.0;
            rig.emit(new Operations(
                    rig.millis(),
                    List.of(new Operations.Operation(Facts.ORDERS, "update", true, "a:7", appName, age)),
                    false));
        });
    }

    private void idleWithNothingListed(int seconds) {
        rig.run(seconds, () -> {
            emit(0);
            rig.emit(new Operations(rig.millis(), List.of(), false));
        });
    }

    @ParameterizedTest
    @CsvSource({
        "CUT_OFF, false, 6, 0, FIRING",
        "CUT_OFF, true, 6, 0, FIRING",
        "MASKED, true, 6, 0, FIRING",
        "MASKED, false, 6, 0, PARTIAL",
        "CUT_OFF, false, 0, 0, PARTIAL",
        "CUT_OFF, true, 6, 6000, FINE",
        "MASKED, false, 6, 6000, FINE"
    })
    void aLineThatHidesItsCommandIsMatchedByItsTimesOrElseIsUnknown(
            FailedWrite.Multi stated, boolean caught, int ranSeconds, double finishedCount, CheckStatus.State state) {
        multi = stated;
        setFields = List.of();
        remaining = OptionalDouble.empty();
        idleWithNothingListed(20);
        if (caught) {
            runListed(6, 1000, rig.millis());
        } else {
            rig.run(6, () -> emit(1000));
        }
        fail(ranSeconds);
        if (finishedCount > 0) {
            finished.add(new FinishedWrite(false, finishedCount));
        }
        idleWithNothingListed(10);
        assertThat(rig.state()).isEqualTo(state);
    }

    @Test
    void writesToOneFieldThatFailTogetherAreAllCounted() {
        idle(20);
        rig.run(1, () -> emit(5000));
        fail();
        appName = "importer";
        fail();
        idle(10);
        assertThat(rig.finding().summary())
                .isEqualTo(
                        "MaxTimeMSExpired stopped 2 updateMany on shop.orders with about 5,000 changed and up to 2,500"
                                + " not; nothing rolls back.");
        assertThat(rig.evidence()).containsEntry("note", "The writes came from admin-ui, importer.");
    }

    @Test
    void aSlowWriteIsFollowedBecauseItIsSeenRunning() {
        idleWithNothingListed(20);
        runListed(35, 50, rig.millis());
        fail(35);
        idleWithNothingListed(10);
        assertThat(rig.evidence()).containsEntry("documents", "1,750");
    }

    @Test
    void aWriteThatFailsLongAfterItsLastChangeIsReported() {
        idleWithNothingListed(20);
        long beganMillis = rig.millis();
        runListed(3, 1000, beganMillis);
        runListed(90, 0, beganMillis);
        fail(93);
        idleWithNothingListed(5);
        assertThat(rig.evidence()).containsEntry("documents", "3,000");
    }

    @Test
    void aWriteThatWasSeenRunningAndLeftNoLineIsUnknown() {
        idleWithNothingListed(20);
        runListed(3, 1000, rig.millis());
        idleWithNothingListed(10);
        assertThat(rig.status().reason())
                .isEqualTo("shop.orders: the log does not say how a multi-document write ended");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLogThatNoLongerReachesBackLeavesTheCollectionUnknown(boolean holdsAnotherFailure) {
        logReachesBack = false;
        setFields = List.of("price");
        rig.run(18, () -> play(holdsAnotherFailure));
        assertThat(rig.status().reason()).isEqualTo("shop.orders: the log no longer reached back to a burst of writes");
    }

    @Test
    void aFailureInWhatIsLeftOfTheLogIsEnough() {
        logReachesBack = false;
        faulty(18);
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.status().unjudged().count()).isZero();
    }

    @Test
    void aRerunWhoseLogIsGoneDoesNotClear() {
        fire();
        logReachesBack = false;
        healthy(60);
        assertThat(rig.metric("interrupted_documents", "shop", "orders")).hasValue(1000);
    }

    @Test
    void aSearchThatFailsIsTriedAgainUntilItAnswers() {
        rig.lose(Probe.FindFailedWrite.class, Rig.Loss.FAILING);
        faulty(1);
        idle(20);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.BLIND);
        rig.regain(Probe.FindFailedWrite.class);
        idle(20);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FIRING);
    }

    @ParameterizedTest
    @CsvSource({"true, FIRING", "false, PARTIAL"})
    void aLongWriteIsFollowedToItsEndOnlyIfItIsSeenRunning(boolean listed, CheckStatus.State state) {
        rig.run(40, () -> {
            emit(1000);
            if (listed) {
                rig.emit(new Operations(
                        rig.millis(),
                        List.of(new Operations.Operation(Facts.ORDERS, "update", true, "a:7", appName, rig.second())),
                        false));
            }
        });
        fail();
        idle(35);
        assertThat(rig.state()).isEqualTo(state);
    }

    @Test
    void aDroppedCollectionEndsItsFinding() {
        fire();
        rig.emit(new CollectionGone(Facts.ORDERS));
        idle(16);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }
}
