package io.mongowatch.source.collection;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.source.FakeCluster;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;

class WriteTargetsTest {
    private final FakeCluster cluster = new FakeCluster().sharded("a");
    private final WriteTargets targets = new WriteTargets(cluster.engine, cluster.reads, cluster.activity);

    private void caught(String field, Plan plan, String filter) {
        Shape update = new Shape(
                new Namespace("shop", "orders"),
                Shape.Verb.UPDATE,
                "update",
                List.of(field),
                List.of(),
                List.of(),
                true,
                List.of());
        targets.consider(update, plan, 0.05, BsonDocument.parse(filter));
        cluster.time.advance(ofSeconds(5));
    }

    @Test
    void aSlowUpdatesDocumentIsMeasuredOnce() {
        cluster.router.on("find").rows("{id: 7, large: {size: 16777000, key: [7]}}");
        caught("_id", Plan.UNKNOWN, "{_id: 7}");
        caught("_id", Plan.UNKNOWN, "{_id: 7}");
        assertThat(cluster.observed(Answer.DocumentSize.class))
                .singleElement()
                .satisfies(size -> assertThat(size.sizeBytes()).isEqualTo(16_777_000));
    }

    @Test
    void aFilterThatWouldScanIsNotSentAgain() {
        caught("email", Plan.COLLECTION_SCAN, "{email: 'a'}");
        caught("email", Plan.along(List.of(new Index.Field("email", "1"))), "{}");
        assertThat(cluster.router.received("find")).isEmpty();
    }
}
