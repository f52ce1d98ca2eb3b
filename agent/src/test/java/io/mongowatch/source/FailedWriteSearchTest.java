package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.Answer;
import io.mongowatch.model.Probe;
import io.mongowatch.model.write.FailedWrite;
import io.mongowatch.model.write.FinishedWrite;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.member.ReplicaSet;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The lines have the forms that 8.0 and 8.3 write. The masked ones follow the manual, since only Enterprise masks. */
class FailedWriteSearchTest {
    private static final String RENAME = "command: {q: {k: 1}, u: {$set: {title: 'new'}}, multi: true}";

    private final FakeCluster cluster = new FakeCluster().sharded("a");

    private String line(int id, String attr, boolean cut) {
        return BsonDocument.parse(
                        "{id: %d, ctx: 'conn1', attr: {%s}%s}".formatted(id, attr, cut ? ", truncated: {}" : ""))
                .toJson()
                .replace("\": ", "\":")
                .replaceFirst("\\{", "{\"t\":{\"\\$date\":" + (cluster.time.millis() - 1000) + "},");
    }

    private String statement(String attr) {
        return line(51803, "ns: 'shop.orders', " + attr, false);
    }

    private void log(String host, String... lines) {
        cluster.member(host).on("getLog").answer(command -> doc("log", List.of(lines)));
    }

    private Answer.LogSearch search(String... primarysLines) {
        ReplicaSet set = cluster.shard("a");
        set.seed(List.of("a:1", "a:2"));
        log("a:1", primarysLines);
        cluster.router.on("$count").rows("{n: 7}");
        long now = cluster.time.millis();
        cluster.ask(new Probe.FindFailedWrite(Facts.ORDERS, "a", now - 9000, now));
        cluster.time.advanceUntil(
                () -> !cluster.observed(Answer.LogSearch.class).isEmpty());
        return cluster.observed(Answer.LogSearch.class).get(0);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "update | {q: {k: 1}, u: {$set: {a: 1}}, multi: true}               | false | STATED  | 7",
                "update | {q: {k: 1}, u: {$inc: {a: 1}}, multi: true}               | false | STATED  |",
                "update | {q: {k: 1}, u: {$set: {'a.$[].b': 1}}, multi: true}       | false | STATED  |",
                "update | {q: {k: 1}, u: {$set: {a: 1}}, multi: true, collation: {}} | false | STATED  |",
                "remove | {q: {k: 1}, limit: 0}                                     | false | STATED  | 7",
                "update | {q: {k: {$in: [1]}}}                                      | true  | CUT_OFF |",
                "remove | {q: {k: {$in: [1]}}}                                      | true  | CUT_OFF |",
                "update | {q: {}, u: {$set: {a: '###'}}, multi: '###'}              | false | MASKED  |",
                "remove | {q: {}, limit: '###'}                                     | false | MASKED  |",
                "update | {q: {k: 1}, u: {$set: {a: 1}}, multi: false}              | false |         |",
                "remove | {q: {k: 1}, limit: 1}                                     | false |         |"
            })
    void aFailureIsFoundUnlessItsLineShowsASingleWrite(
            String type, String command, boolean cut, FailedWrite.Multi multi, Double remaining) {
        String attr = "ns: 'shop.orders', type: '%s', errName: 'Interrupted', command: %s".formatted(type, command);
        List<FailedWrite> failures = search(line(51803, attr, cut)).failures();
        assertThat(failures)
                .extracting(FailedWrite::multi)
                .isEqualTo(Stream.ofNullable(multi).toList());
        assertThat(failures)
                .allSatisfy(failure -> assertThat(failure.remaining())
                        .isEqualTo(remaining == null ? OptionalDouble.empty() : OptionalDouble.of(remaining)));
    }

    @Test
    void everyFailureIsFoundOnceAndAStaleRouteIsNone() {
        String failure = "type: 'update', errName: '%s', appName: '%s', " + RENAME;
        Answer.LogSearch search = search(
                statement(failure.formatted("Interrupted", "one")),
                statement(failure.formatted("Interrupted", "other")),
                statement(failure.formatted("Interrupted", "one")),
                statement(failure.formatted("StaleConfig", "routed")),
                statement("type: 'update', nMatched: 900, nModified: 800, " + RENAME));
        assertThat(search.failures()).extracting(FailedWrite::appName).containsExactly("one", "other");
        assertThat(search.finished()).containsExactly(new FinishedWrite(false, 800));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "numYields: 1 | errName: 'MaxTimeMSExpired' | MaxTimeMSExpired",
                "numYields: 1 | nreturned: 1                | An error that the log does not name",
                "nMatched: 50 | nreturned: 1                |"
            })
    void aStatementOfABulkWriteFailedIfItHasNoCount(String result, String batchResult, String error) {
        Answer.LogSearch search = search(
                statement("type: 'msg', command: {update: 0, filter: {}, multi: true}, " + result),
                line(51803, "type: 'command', command: {bulkWrite: 1, errorsOnly: true}, " + batchResult, false));
        assertThat(search.failures())
                .extracting(FailedWrite::error)
                .isEqualTo(Stream.ofNullable(error).toList());
    }

    @Test
    void afterAFailoverTheFormerPrimaryIsSearchedToo() {
        log("a:2", statement("type: 'update', errName: 'InterruptedDueToReplStateChange', " + RENAME));
        assertThat(search(line(21331, "", false)).failures()).hasSize(1);
    }

    @Test
    void whileTheBudgetIsSpentAFailureComesWithoutACount() {
        cluster.scheduler.background().charge(BackgroundBudget.Reader.PROBES, 60_000, 0);
        assertThat(search(statement("type: 'update', errName: 'Interrupted', " + RENAME))
                        .failures())
                .extracting(FailedWrite::remaining)
                .containsExactly(OptionalDouble.empty());
        assertThat(cluster.router.received()).isEmpty();
    }
}
