package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.OperationRun;
import io.mongowatch.parse.operation.ShapeParser;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.collection.WriteTargets;
import io.mongowatch.source.member.ReplicaSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LogPollTest {
    private static final int HELD = 10;

    private final FakeCluster cluster = new FakeCluster().sharded("a");
    private final ReplicaSet set = cluster.shard("a", "a:1");
    private final ShapeLedger ledger = new ShapeLedger();
    private final LogPoll poll = new LogPoll(
            cluster.engine,
            new LogReader(cluster.engine, cluster.servers),
            ledger,
            cluster.activity,
            new WriteTargets(cluster.engine, cluster.reads, cluster.activity),
            set);
    private final List<String> log = new ArrayList<>();

    LogPollTest() {

        cluster.member("a:1")
                .on("getLog")
                .answer(command -> doc(
                        "totalLinesWritten",
                        log.size(),
                        "log",
                        log.subList(Math.max(0, log.size() - HELD), log.size())));
    }

    private void write(int lines, String app, String field) {
        cluster.time.advance(ofSeconds(21));
        log.addAll(Collections.nCopies(lines, """
                {"t":{"$date":%d},"id":51803,"attr":{"ns":"shop.orders","appName":"%s",\
                "command":{"find":"orders","filter":{"%s":7}},"planSummary":"COLLSCAN",\
                "docsExamined":1000,"nreturned":1,"durationMillis":200}}\
                """.formatted(cluster.time.millis(), app, field)));
    }

    private String read() {
        return cluster.finish(poll.read()).result();
    }

    private List<TopShapes.Use> uses() {
        return ledger.top(cluster.time.millis()).uses();
    }

    @Test
    void eachLineCountsOnceAlsoAcrossARestartOfTheServer() {
        write(4, "api", "a");
        read();
        write(8, "api", "a");
        write(1, "mongowatch", "a");
        assertThat(read()).isEmpty();
        assertThat(uses().get(0).repeated()).isFalse();
        log.clear();
        write(2, "api", "a");
        read();
        assertThat(uses()).singleElement().satisfies(use -> {
            assertThat(use.logged()).isEqualTo(new TopShapes.Logged(14, 14_000, 14));
            assertThat(use.repeated()).isTrue();
        });
    }

    @Test
    void linesThatWentByUnreadAreAdmitted() {
        write(1, "api", "a");
        read();
        write(HELD + 1, "api", "a");
        assertThat(read()).contains("missed");
    }

    @Test
    void countlessShapesLeaveTheCostliestAndAllAreForgottenInTime() {

        for (int i = 0; i < 5000; i++) {
            Shape shape = ShapeParser.shape(
                            new Namespace("shop", "c" + i % 50), new Reply(doc("find", "c", "filter", doc("f" + i, 1))))
                    .orElseThrow();
            ledger.caught(
                    new OperationRun(shape, Plan.UNKNOWN, "", "", 0, true, doc(), OperationRun.Page.ALL),
                    cluster.time.millis(),
                    new Cost.Sampled(i == 7 ? 9 : 1, 1, 0, 0),
                    "");
        }
        assertThat(uses())
                .hasSize(200)
                .first()
                .extracting(use -> use.shape().text())
                .isEqualTo("find {f7: ?}");
        cluster.time.advance(ofSeconds(121));
        assertThat(uses()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        BSONObjectTooLarge: BSONObj size: 16876042 is invalid. First element: _id: 7          | 1
        Resulting document after update is larger than 16777216                               | 1
        BSONObjectTooLarge: BSONObj size: 16876042 is invalid. First element: _id: { _data: 8 | 0
        """)
    void aWriteRefusedAtTheSizeLimitCountsOnceThoughItMakesTwoLines(String error, int refused) {
        log.addAll(Collections.nCopies(
                2,
                "{\"t\":{\"$date\":%d},\"ctx\":\"conn1\",\"attr\":{\"error\":\"%s\"}}"
                        .formatted(cluster.time.millis(), error)));
        read();
        assertThat(cluster.observed(RefusedWrites.class).stream()
                        .mapToDouble(RefusedWrites::count)
                        .sum())
                .isEqualTo(refused);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        7                                    | 7
        \\"k-1\\"                            | "k-1"
        ObjectId('650000000000000000000001') | {"$oid": "650000000000000000000001"}
        """)
    void theIdOfARefusedWriteIsSoughtInTheShardsLargeCollections(String logged, String sought) {
        Map.of("orders", 2e7, "small", 1e6)
                .forEach((name, bytes) -> cluster.known(new CollectionStats(
                        0, new Namespace("shop", name), false, Map.of("a", Facts.part(bytes, 1, Facts.NO_WORK)))));
        log.add("{\"t\":{\"$date\":%d},\"attr\":{\"error\":\"BSONObjectTooLarge: First element: _id: %s\"}}"
                .formatted(cluster.time.millis(), logged));
        read();
        cluster.time.advance(ofSeconds(1));
        assertThat(cluster.router.received("find"))
                .singleElement()
                .satisfies(find -> assertThat(find.toJson()).contains("orders", "{\"_id\": " + sought + "}"));
    }
}
