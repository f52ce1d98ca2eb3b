package io.mongowatch.source.load;

import static io.mongowatch.parse.Bson.doc;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mongowatch.model.Allowance;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.FakeServer;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoadPollTest {
    private final FakeCluster cluster = new FakeCluster().replicaSet("a", "a:1", "a:2");

    LoadPollTest() {
        cluster.shard("a", "a:1", "a:2");
        for (String host : List.of("a:1", "a:2")) {
            FakeServer member = cluster.member(host);
            member.on("hello").answer("{}");
            member.on("$currentOp").rows();
            member.on("getDiagnosticData").fail(ServerError.UNAUTHORIZED);
            member.on("serverStatus").answer(command -> doc("uptimeMillis", cluster.time.millis()));
            member.on("\"top\"")
                    .answer(command -> doc(
                            "totals",
                            doc(
                                    "shop.items",
                                    doc(
                                            "queries",
                                            doc(
                                                    "count",
                                                    cluster.time.millis() / 10,
                                                    "time",
                                                    100 * cluster.time.millis())))));
        }
    }

    private void run(int seconds) {
        cluster.start(LoadPoll.SPEC).reconcile();
        cluster.time.advance(ofSeconds(seconds));
    }

    private List<LoadSample> samplesOf(String host) {
        return cluster.observed(LoadSample.class).stream()
                .filter(sample -> sample.member().host().equals(host))
                .toList();
    }

    @Test
    void aMemberThatHangsDoesNotSlowTheFourSamplesASecondOfALightlyLoadedOne() {
        cluster.member("a:1").on("$currentOp").after(ofSeconds(7)).rows();
        run(60);
        assertThat(samplesOf("a:2")).hasSizeBetween(200, 240);
        assertThat(samplesOf("a:1")).hasSizeBetween(7, 8);
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 55, 62", "1, 50, 200, 240", "1000, 1, 200, 240"})
    void furtherSamplesEndOnceTheShapesAreKnownAndExamineLittle(int shapes, int examinedEach, int least, int most) {
        AtomicInteger catches = new AtomicInteger();
        cluster.member("a:2")
                .on("$currentOp")
                .answer(command -> doc(
                        "cursor",
                        doc(
                                "id",
                                0L,
                                "ns",
                                "admin.$cmd.aggregate",
                                "firstBatch",
                                List.of(BsonDocument.parse("{ns: 'shop.items', name: 'find', state: 'running',"
                                        + " count: 1, micros: 9, brief: {find: 'items', filter: {f"
                                        + catches.incrementAndGet() % shapes + ": 1}}}")))));
        cluster.member("a:2")
                .on("serverStatus")
                .answer(command -> doc(
                        "uptimeMillis", cluster.time.millis(),
                        "metrics",
                                doc(
                                        "queryExecutor",
                                        doc("scannedObjects", examinedEach * cluster.time.millis() / 10))));
        run(30);
        int before = samplesOf("a:2").size();
        cluster.time.advance(ofSeconds(60));
        assertThat(samplesOf("a:2").size() - before).isBetween(least, most);
    }

    @Test
    void samplingKeepsToHalfOfASmallBudget() {
        cluster.tuning = Tuning.DEFAULT.with(new Allowance(2, 0.05, 1e6));
        run(120);
        assertThat(cluster.scheduler.queries().spent()).isBetween(90L, 140L);
    }

    @Test
    void withoutDiagnosticDataTheStatusGivesTheCounters() {
        run(12);
        MemberWork work = cluster.observed(MemberWork.class).stream()
                .filter(each -> !each.sinceStart())
                .findFirst()
                .orElseThrow();
        Timing reads = work.traffic().get(new Traffic(new Namespace("shop", "items"), Traffic.Kind.FIND));
        assertThat(reads.count() / work.seconds()).isCloseTo(100, within(1.0));
        assertThat(reads.meanSeconds()).isCloseTo(0.001, within(1e-5));
    }

    @Test
    void aWriteThatAwaitsItsConcernKeepsItsCollectionAndAnInternalOneLosesIt() {
        cluster.member("a:1")
                .on("$currentOp")
                .rows(
                        "{ns: 'shop.$cmd', target: 'carts', name: 'update', appName: 'api', count: 3,"
                                + " state: 'write_concern',"
                                + " micros: 9, brief: {update: 'carts'}}",
                        "{ns: 'shop.system.js', name: 'find', appName: 'api', state: 'running', count: 1, micros: 9,"
                                + " brief: {find: 'system.js', filter: {secret: 1}}}");
        run(2);
        assertThat(samplesOf("a:1").get(0).active())
                .extracting(seen ->
                        seen.activity().namespace() + " " + seen.activity().shape() + " " + seen.state())
                .containsExactly("shop.carts update WRITE_CONCERN", ".  RUNNING");
    }
}
