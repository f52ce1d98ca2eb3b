package io.mongowatch.ledger.write;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.mongowatch.detect.Facts;
import io.mongowatch.ledger.LedgerHost;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Key;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.MemoryPool;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.signal.SubjectMaps;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BulkWritesTest {
    private static final Namespace ORDERS = new Namespace("shop", "orders");
    private final SubjectMaps memory = new SubjectMaps(new MemoryPool(4 * MIB));
    private final BulkWrites bulk = new BulkWrites(new Host());
    private final List<Burst> ended = new ArrayList<>();
    private long now = 1_000_000;

    private final class Host implements LedgerHost {
        private final Inventory inventory = new Inventory(new MemoryBudget(96 * MIB));

        @Override
        public long now() {
            return now;
        }

        @Override
        public boolean isPast() {
            return false;
        }

        @Override
        public Tuning tuning() {
            return Tuning.DEFAULT;
        }

        @Override
        public Inventory inventory() {
            return inventory;
        }

        @Override
        public SubjectMaps memory() {
            return memory;
        }

        @Override
        public boolean ask(Probe probe) {
            return false;
        }

        @Override
        public boolean askForDetail(Probe probe) {
            return false;
        }
    }

    private List<Burst> nextBursts() {
        bulk.nextRound();
        return bulk.bursts();
    }

    private void feed(int seconds, int perSecond) {
        for (int i = 0; i < seconds; i++) {
            List<Write> writes = IntStream.range(0, 100)
                    .mapToObj(part -> new Write(
                            now + part * 10L,
                            ORDERS,
                            Write.Op.UPDATE,
                            BsonKey.parse("{}"),
                            perSecond / 100,
                            8,
                            List.of("title"),
                            "title",
                            8))
                    .toList();
            now += 1000;
            bulk.observe(new WriteBatch("s", "s", writes, now, 0, 1));
            nextBursts().stream().filter(Burst::hasEnded).forEach(ended::add);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 200, 2000})
    void aBurstIsCountedWithoutTheTrafficBeneathIt(int usual) {
        feed(60, usual);
        feed(5, usual + 20_000);
        feed(10, usual);
        assertThat(ended)
                .singleElement()
                .satisfies(burst -> assertThat(burst.documents()).isCloseTo(100_000, withinPercentage(2)));
    }

    @Test
    void aLastingRiseBecomesTheUsualRate() {
        feed(60, 5000);
        feed(10, 0);
        assertThat(ended).isEmpty();
    }

    @Test
    void anUpdateManyThatMerelyCoincidesDoesNotExplainSteadyTraffic() {
        feed(2, 1000);
        bulk.observe(
                new Operations(now, List.of(new Operations.Operation(ORDERS, "update", true, "1", "app", 0.5)), false));
        assertThat(nextBursts()).singleElement().matches(burst -> burst.caught().isPresent());
        bulk.observe(new Operations(now, List.of(), false));
        feed(30, 1000);
        assertThat(nextBursts()).isEmpty();
    }

    @Test
    void anOperationThatPausesIsStillOneBurst() {
        feed(2, 20_000);
        bulk.observe(
                new Operations(now, List.of(new Operations.Operation(ORDERS, "update", true, "1", "app", 2)), false));
        feed(8, 0);
        feed(3, 20_000);
        bulk.observe(new Operations(now, List.of(), false));
        feed(10, 0);
        assertThat(ended).extracting(Burst::documents).containsExactly(100_000.0);
    }

    @Test
    void aGapForgetsTheBurst() {
        feed(3, 20_000);
        memory.observe(new Gap("s", Gap.Reason.HISTORY_LOST));
        feed(10, 0);
        assertThat(ended).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0, 200, 0", "0, 300, 1", "1000, 2900, 0", "1000, 3000, 1"})
    void aBurstIsThreeHundredASecondAndThreeTimesTheUsualRate(int usual, int raised, int count) {
        feed(40, usual);
        feed(1, raised);
        feed(10, usual);
        assertThat(ended).hasSize(count);
    }

    @Test
    void aRerunIsCountedWithoutTheTrafficBeneathItOrTheBurstBefore() {
        feed(40, 1000);
        for (int run = 0; run < 2; run++) {
            feed(5, 5000);
            feed(6, 1000);
        }
        assertThat(ended)
                .hasSize(2)
                .allSatisfy(burst -> assertThat(burst.documents()).isCloseTo(20_000, withinPercentage(1)));
    }

    @Test
    void aBurstIsChartedBySecond() {
        feed(2, 1000);
        feed(1, 3000);
        feed(10, 0);
        assertThat(ended.get(0).rates()).extracting(Point::value).startsWith(0.0, 1000.0, 1000.0, 3000.0, 0.0);
    }

    @ParameterizedTest
    @CsvSource({
        "orders, update, true, 5, true",
        "orders, update, true, 3, false",
        "orders, update, false, 5, false",
        "orders, remove, true, 5, false",
        "log, update, true, 5, false"
    })
    void onlyAMultiDocumentWriteOfItsKindThatBeganWithItExplainsABurst(
            String collection, String op, boolean multi, double seconds, boolean explains) {
        feed(5, 1000);
        bulk.observe(new Operations(
                now,
                List.of(new Operations.Operation(new Namespace("shop", collection), op, multi, "1", "app", seconds)),
                false));
        assertThat(nextBursts().get(0).isOperationRunning()).isEqualTo(explains);
    }

    @Test
    void fieldsAndDeletesAreSeparateBurstsThatWaitForEachOfTheirShards() {
        Key key = Facts.key("{_id: 1}");
        List<Write> writes = List.of(
                Facts.update(now, ORDERS, key, "a.x", 8, 400),
                Facts.update(now, ORDERS, key, "a.y", 8, 400),
                Facts.update(now, ORDERS, key, "ab", 8, 500),
                new Write(now, ORDERS, Write.Op.REPLACE, key, 600, 8, List.of(), "", 0),
                new Write(now, ORDERS, Write.Op.DELETE, key, 700, 0, List.of(), "", 0),
                new Write(now, ORDERS, Write.Op.INSERT, key, 900, 8, List.of(), "", 0));
        bulk.observe(Facts.batch(now + 9000, "s", writes));
        bulk.observe(Facts.batch(now, "t", writes.subList(0, 1)));
        assertThat(nextBursts())
                .extracting(burst -> burst.place().root(), Burst::documents, Burst::shard, Burst::hasEnded)
                .containsExactlyInAnyOrder(
                        tuple("a", 1200.0, "", false),
                        tuple("ab", 500.0, "s", true),
                        tuple("", 600.0, "s", true),
                        tuple("", 700.0, "s", true));
    }

    @Test
    void oldWritesOfAShardThatIsCatchingUpAreNotCountedIntoABurst() {
        feed(1, 1000);
        bulk.observe(Facts.batch(
                now + 9000, "t", List.of(Facts.update(now - 600_000, ORDERS, Facts.key("{_id: 1}"), "title", 8, 100))));
        feed(10, 0);
        assertThat(ended).extracting(Burst::documents).containsExactly(1000.0);
    }

    @Test
    void anHourOfPulsesThatIsReadAtOnceIsNoBurst() {
        List<Write> pulses = IntStream.range(0, 60)
                .mapToObj(
                        minute -> Facts.update(now + minute * 60_000L, ORDERS, Facts.key("{_id: 1}"), "title", 8, 2000))
                .toList();
        bulk.observe(Facts.batch(now + 3_600_000, "s", pulses));
        assertThat(nextBursts()).noneMatch(Burst::hasEnded);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void writesThatRunSideBySideEachExplainABurst(boolean fieldsKnown) {
        Key key = Facts.key("{_id: 1}");
        bulk.observe(Facts.batch(
                now + 1000,
                "s",
                List.of(Facts.update(now, ORDERS, key, "a", 8, 400), Facts.update(now, ORDERS, key, "b", 8, 900))));
        bulk.observe(new Operations(
                now + 1000,
                List.of(
                        new Operations.Operation(
                                ORDERS, "update", true, "s:1", "b", 1, fieldsKnown ? List.of("b") : List.of()),
                        new Operations.Operation(ORDERS, "update", true, "s:2", "a", 1, List.of("a")),
                        new Operations.Operation(ORDERS, "update", true, "s:3", "c", 1, List.of("c"))),
                false));
        assertThat(nextBursts())
                .hasSize(2)
                .allSatisfy(burst -> assertThat(
                                burst.caught().orElseThrow().operation().appName())
                        .isEqualTo(burst.place().root()));
    }

    @ParameterizedTest
    @CsvSource({"0, 100, 1", "100, 200, 0"})
    void aRunningWriteOpensASlowBurstOnlyIfItRaisedTheRate(int usual, int raised, int count) {
        feed(40, usual);
        feed(4, raised);
        bulk.observe(
                new Operations(now, List.of(new Operations.Operation(ORDERS, "update", true, "1", "app", 4)), false));
        feed(1, raised);
        assertThat(nextBursts()).hasSize(count).allMatch(burst -> burst.documents() == 500);
    }
}
