package io.mongowatch.detect.write;

import static io.mongowatch.detect.Facts.ORDERS;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_RATE;
import static io.mongowatch.finding.EvidenceKeys.ESTIMATED;
import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.write.Removals;
import io.mongowatch.model.write.Write;
import io.mongowatch.parse.BsonKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class MassChangeTest extends DetectorTable {
    private final Random random = new Random(1);
    private double documents = 3000;
    private final List<Removals.Removal> log = new ArrayList<>();
    private String field = "currency";
    private double expired;
    private int next;
    private int weight = 1;

    MassChangeTest() {
        super(MassChange::new, new Timing(11, 15, 45, 60, 330));
        rig.set("min_documents", 200);
    }

    /** The collection grows ahead of a change that goes on and on. */
    @Override
    protected void play(boolean faulty) {
        documents = Math.max(documents, next + 1000);
        write(Write.Op.UPDATE, faulty ? 50 : 0, () -> next++);
    }

    private void write(Write.Op op, int count, IntSupplier key) {
        String path = op == Write.Op.UPDATE ? field : "";
        documents += op == Write.Op.DELETE ? -count : op == Write.Op.INSERT ? count : 0;
        rig.emit(Facts.batch(
                rig.millis(),
                "a",
                IntStream.range(0, count)
                        .mapToObj(i -> new Write(
                                rig.millis(),
                                ORDERS,
                                op,
                                BsonKey.of(doc("_id", key.getAsInt())),
                                weight,
                                8,
                                List.of(path),
                                path,
                                8))
                        .toList()));
        if (rig.every(5)) {
            rig.emit(
                    Facts.replicaSet("a"),
                    status(),
                    new CollectionStats(
                            rig.millis(), ORDERS, false, Map.of("a", Facts.part(1e6, documents, Facts.NO_WORK))));
        }
    }

    private MemberStatus status() {
        OptionalDouble none = OptionalDouble.empty();
        return new MemberStatus(
                rig.millis(),
                new MemberId("a", "a:1"),
                true,
                new MemberStatus.Load(none, none, OptionalDouble.of(expired)),
                none,
                Optional.empty(),
                new MemberStatus.Memory(none, none, none, none),
                new MemberStatus.Files(none, none, none, none));
    }

    @Override
    protected Observation answer(Probe probe) {
        return new Removals((Removals.Find) probe, List.copyOf(log), true, 0);
    }

    @ParameterizedTest
    @CsvSource({"EXPIRY, 0, INFO", ", 300, INFO", ", 0, WARNING", ", 9000, WARNING", "DELETE, 300, WARNING"})
    void theTtlMonitorIsNamedOnlyOnEvidence(Removals.Means logged, double countedPerSecond, Severity severity) {
        healthy(11);
        rig.run(8, () -> {
            expired += countedPerSecond;
            Optional.ofNullable(logged).ifPresent(means -> log.add(new Removals.Removal(means, "", 300)));
            write(Write.Op.DELETE, 300, () -> next++);
        });
        rig.run(30, () -> write(Write.Op.DELETE, 0, () -> 0));
        assertThat(rig.finding().severity()).isEqualTo(severity);
        assertThat(rig.finding().summary().contains("by the TTL monitor")).isEqualTo(severity == Severity.INFO);
    }

    @Test
    void aFieldThatIsNamedForAUserIsNotSaid() {
        field = "alice@example";
        assertThat(List.of(fire().summary(), rig.finding().culprit())).noneMatch(text -> text.contains("alice"));
    }

    @Test
    void itGivesProgressAndAFinishTime() {
        healthy(11);
        faulty(40);
        assertThat(rig.finding().summary())
                .isEqualTo("2,000 documents of shop.orders, 67% of them, had currency rewritten in 39 s; at this pace"
                        + " the rest follow in about 20 s.");
        assertThat(rig.finding().course().alerts()).isEqualTo(AlertRule.WHEN_UNPRECEDENTED);
        assertThat(rig.metric("mass_changed_documents")).hasValue(2000);
    }

    @ParameterizedTest
    @EnumSource(names = {"UPDATE", "DELETE"})
    void aRunThatOutlastsARestartIsOneEpisodeWithOneCount(Write.Op op) {
        documents = 10_000;
        rig.set("listed_for", 60);
        rig.run(11, () -> write(op, 0, () -> 0));
        rig.run(190, () -> write(op, 20, () -> next++));
        assertThat(rig.findings()).hasSize(1);
        rig.restart();
        rig.run(200, () -> write(op, 20, () -> next++));
        assertThat(rig.ended()).isEmpty();
        assertThat(rig.evidence())
                .containsEntry("documents", "7,800")
                .containsEntry("share", "78%")
                .containsEntry("running", "yes");
        rig.run(90, () -> write(op, 0, () -> 0));
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.ended()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"0, 2", "30, 20"})
    void afterARestartATrickleOrALaterRunCarriesNoFindingOn(int pauseSeconds, int perSecond) {
        documents = 10_000;
        rig.set("listed_for", 60);
        rig.run(200, () -> write(Write.Op.UPDATE, 20, () -> next++));
        rig.run(pauseSeconds, () -> write(Write.Op.UPDATE, 0, () -> 0));
        assertThat(rig.findings()).hasSize(1);
        rig.restart();
        rig.run(90, () -> write(Write.Op.UPDATE, perSecond, () -> next++));
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void aDeletesShareIsOfWhatWasThereBefore() {
        healthy(11);
        rig.run(1, () -> write(Write.Op.DELETE, 1750, () -> next++));
        rig.run(30, () -> write(Write.Op.DELETE, 0, () -> 0));
        assertThat(rig.evidence())
                .containsEntry("share", "58%")
                .containsEntry("operation", "delete")
                .containsEntry("running", "no");
    }

    @ParameterizedTest
    @ValueSource(strings = {"at random", "over hours", "queue", "import"})
    void ordinaryTrafficIsNoMassChange(String which) {
        documents = which.equals("over hours") ? 20_000 : 3000;
        rig.run(which.equals("over hours") ? 4 * 3600 : 600, () -> {
            switch (which) {
                case "at random" -> write(Write.Op.UPDATE, 20, () -> random.nextInt(3000));
                case "over hours" -> write(Write.Op.UPDATE, 1, () -> next++);
                case "import" -> write(Write.Op.INSERT, 50, () -> next++);
                default -> {
                    write(Write.Op.INSERT, 20, () -> next++);
                    write(Write.Op.DELETE, 20, () -> next++);
                }
            }
        });
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.ended()).isEmpty();
    }

    @Test
    void theExpiryOfAnImportThatSamplingUndercountedIsNoMassChange() {
        Runnable quiet = () -> write(Write.Op.DELETE, 0, () -> 0);
        documents = 0;
        rig.run(11, quiet);
        // Of 2,800 inserts, the batches that were kept stand for only 1,470.
        weight = 7;
        rig.run(1, () -> write(Write.Op.INSERT, 210, () -> next++));
        weight = 1;
        documents = 2800;
        rig.run(10, quiet);
        rig.run(10, () -> write(Write.Op.DELETE, 280, () -> next++));
        rig.run(60, quiet);
        assertThat(rig.findings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"1 | false | 2,100 documents", "7 | true | About 2,100 documents"})
    void aCountSaysWhetherItComesFromASample(int oneIn, boolean estimated, String beginning) {
        rig.run(11, () -> write(Write.Op.DELETE, 0, () -> 0));
        weight = oneIn;
        rig.run(10, () -> write(Write.Op.DELETE, 210 / oneIn, () -> next++));
        rig.run(60, () -> write(Write.Op.DELETE, 0, () -> 0));
        assertThat(rig.finding().get(ESTIMATED)).contains(estimated);
        assertThat(rig.finding().summary()).startsWith(beginning);
    }

    @Test
    void aHeartbeatThatGoesRoundForGoodIsListedOnlyOnItsFirstRound() {
        rig.run(3000, () -> write(Write.Op.UPDATE, 20, () -> next++ % 3000));
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.ended()).hasSize(1);
    }

    @Test
    void aPurgeAmongRoutineDeletesHasItsOwnStartAndEnds() {
        Runnable routine = () -> write(Write.Op.DELETE, rig.every(10) ? 1 : 0, () -> next++);
        rig.run(900, routine);
        rig.run(5, () -> write(Write.Op.DELETE, 300, () -> next++));
        rig.run(30, routine);
        assertThat(rig.finding().get(DOCUMENT_RATE).orElseThrow()).isGreaterThan(100);
        rig.run(340, routine);
        assertThat(rig.findings()).isEmpty();
    }
}
