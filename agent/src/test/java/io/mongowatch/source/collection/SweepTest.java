package io.mongowatch.source.collection;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.AlertSettings;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.source.Backlog;
import io.mongowatch.source.Examination;
import io.mongowatch.source.FakeCluster;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SweepTest {
    private static final Namespace ORDERS = new Namespace("shop", "orders");

    /** Its documents are so large that a page holds two. */
    private final FakeCluster cluster = new FakeCluster()
            .sharded("a")
            .known(Facts.catalog(ORDERS))
            .known(new CollectionStats(
                    0,
                    ORDERS,
                    false,
                    Map.of(
                            "a",
                            new CollectionStats.Part(
                                    "a:1", 30.0 * MIB, 3, 0, Facts.NO_WORK, Optional.empty(), 30.0 * MIB))));

    private Sweep sweep = sweep(Examination.Effort.WATCH);

    private Sweep sweep(Examination.Effort effort) {
        return new Sweep(cluster.engine, cluster.reads, cluster.activity, cluster.bookmarks, new Examination(effort));
    }

    private void page(String... rows) {
        cluster.router.on("\"find\"").rows(rows);
        cluster.finish(sweep.read());
    }

    @Test
    void aPassIsReportedOnlyAtTheEndOfTheCollection() {
        page("{id: 1}", "{id: 2, large: {size: 9000000, key: [2]}}");
        assertThat(cluster.observed(Answer.DocumentSize.class))
                .extracting(size -> size.document().key())
                .containsExactly(BsonKey.parse("{_id: 2}"));
        assertThat(cluster.observed(SweepPass.class)).isEmpty();
        page("{id: 3}");
        assertThat(cluster.router.received("\"$literal\": 2")).hasSize(1);
        assertThat(cluster.observed(SweepPass.class)).containsExactly(new SweepPass(ORDERS, 0));
    }

    @Test
    void aLargeDocumentWhoseKeyWasWithheldIsCounted() {
        page("{large: {size: 9000000}}");
        assertThat(cluster.observed(SweepPass.class)).containsExactly(new SweepPass(ORDERS, 9_000_000));
    }

    @Test
    void aPageOfWithheldIdsDoesNotPassForTheEnd() {
        page("{}", "{}");
        assertThat(cluster.observed(SweepPass.class)).containsExactly(new SweepPass(ORDERS, DocumentId.LIMIT_BYTES));
    }

    @Test
    void aFailedPageStandsInPlaceOfThePass() {
        cluster.router.on("\"find\"").fail(ServerError.UNAUTHORIZED);
        assertThat(cluster.finish(sweep.read()).failed()).isTrue();
        assertThat(cluster.observed(ReadFailure.class))
                .containsExactly(new ReadFailure(SweepPass.class, ORDERS, "missing grant: find on the databases"));
    }

    @Test
    void changedSettingsStartItAgain() {
        page("{id: 1}");
        page("{id: 1}");
        assertThat(cluster.observed(SweepPass.class)).hasSize(1);
        cluster.tuning = new Tuning(
                List.of(),
                List.of(),
                List.of(new Tuning.Rule(null, "large_document", "min_size", MIB)),
                List.of(),
                AlertSettings.DEFAULT,
                Allowance.DEFAULT,
                FeedSettings.DEFAULT);
        page("{id: 1}");
        assertThat(cluster.observed(SweepPass.class)).hasSize(2);
    }

    @Test
    void aGoodPageEndsTheFailureOfAnEarlierOne() {
        cluster.router.on("\"find\"").fail(189);
        cluster.finish(sweep.read());
        page("{id: 1}", "{id: 2}");
        assertThat(cluster.engine.inventory().failure(SweepPass.class, ORDERS)).isEmpty();
        assertThat(cluster.observed(SweepPass.class)).isEmpty();
    }

    @Test
    void aCollectionThatTakesADroppedOnesNameIsSweptFromItsStart() {
        page("{id: 1}", "{id: 2}");
        Future<String> underWay = sweep.read();
        cluster.activity.dropped(ORDERS);
        cluster.finish(underWay);
        assertThat(cluster.bookmarks.sweeps()).isEmpty();
        page("{id: 1}");
        cluster.activity.dropped(ORDERS);
        page("{id: 1}");
        assertThat(cluster.observed(SweepPass.class)).hasSize(2);
    }

    private void holds(double sizeBytes, double documents) {
        cluster.known(
                new CollectionStats(0, ORDERS, false, Map.of("a", Facts.part(sizeBytes, documents, Facts.NO_WORK))));
    }

    @ParameterizedTest
    @CsvSource({"8000000, 100, 0", "9000000, 100, 1", "20000000, 1400000, 0"})
    void aCollectionWhoseStatisticsRuleOutALargeDocumentIsSkipped(double sizeBytes, double documents, int pages) {
        holds(sizeBytes, documents);
        page();
        assertThat(cluster.router.received("\"find\"")).hasSize(pages);
    }

    /** Documents of 1 KB, whose record ids are a step apart. */
    @ParameterizedTest
    @CsvSource({"1, 250000, 330000", "1000, 9000, 10500"})
    void aColdCollectionIsReadAtThePaceOfThePagesThatItPullsIn(long step, int least, int most) {
        holds(1e12, 1e9);
        AtomicInteger read = new AtomicInteger();
        cluster.router
                .on("\"find\"")
                .rows(command -> IntStream.generate(read::incrementAndGet)
                        .limit(command.getInt32("limit").getValue())
                        .mapToObj(id -> doc("id", id, "record", id * step))
                        .toList());
        for (int turn = 0; turn < 300; turn++) {
            cluster.finish(sweep.read());
            cluster.time.advance(ofSeconds(2));
        }
        assertThat(read.get()).isBetween(least, most);
    }

    /** Every page is full, and each document lies in a page of storage of its own. */
    private void answerWithoutEnd() {
        AtomicInteger read = new AtomicInteger();
        cluster.router
                .on("\"find\"")
                .rows(command -> IntStream.generate(read::incrementAndGet)
                        .limit(command.getInt32("limit").getValue())
                        .mapToObj(id -> doc("id", id, "size", 100, "record", id * 1000L))
                        .toList());
    }

    @Test
    void anAuditPaysOnceForWhatFitsInTheCacheAndDoesNotWaitForASweepThatInsertsOutrun() {
        sweep = sweep(Examination.Effort.AUDIT);
        holds(3e6, 30_000);
        answerWithoutEnd();
        for (int pages = 0; pages < 20; pages++) {
            cluster.finish(sweep.read());
        }
        Backlog backlog = sweep.backlog().orElseThrow();
        assertThat(backlog.done()).isEqualTo(backlog.total());
        assertThat(cluster.observed(Extremes.class)).allMatch(found -> found.reach() == Extremes.Reach.PART);
    }
}
