package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.MapCollection;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.FakeCluster;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DocumentProbesTest {
    private static final Probe.SizeFields PROBE =
            new Probe.SizeFields(new DocumentId(Facts.ORDERS, Facts.key("{_id: 1}")));

    private final FakeCluster cluster = new FakeCluster().sharded("a");
    private final DocumentProbes probes = new DocumentProbes(cluster.engine, cluster.servers, cluster.reads);

    private Future<Answer.FieldSizes> fields(int names, boolean othersDiffer) {
        cluster.router
                .on("$sortArray")
                .rows("{fields: [{k: 'alice', t: 'array', b: 900}], names: {all: " + names + "}}");
        cluster.router
                .on("\"$limit\": 20")
                .rows(command -> IntStream.range(0, 20)
                        .mapToObj(i -> doc("names", List.of(othersDiffer ? "user" + i : "alice")))
                        .toList());
        return cluster.finish(probes.fields(PROBE));
    }

    @ParameterizedTest
    @CsvSource({"2, false, alice, 0", "101, false, $$ROOT.alice, 1", "2, true, $$ROOT.alice, 1"})
    void theNamesOfAMapAreMarkedAsUserData(int names, boolean othersDiffer, String path, int warnings) {
        assertThat(fields(names, othersDiffer).result().fields()).containsOnlyKeys(path);
        assertThat(cluster.observed(MapCollection.class)).hasSize(warnings);
    }

    @Test
    void noNameIsGivenWhileTheBudgetKeepsTheCollectionFromBeingCompared() {
        cluster.scheduler.background().charge(BackgroundBudget.Reader.PROBES, 600_000, 0);

        assertThat(fields(2, true).cause()).isInstanceOf(BackgroundBudget.Spent.class);
    }
}
