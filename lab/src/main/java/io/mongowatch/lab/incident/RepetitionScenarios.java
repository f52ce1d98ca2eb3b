package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.ErrorCategory;
import com.mongodb.MongoWriteException;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import java.util.stream.IntStream;
import org.bson.Document;

/** Applications that do the same futile thing again and again, and their look-alikes. */
public final class RepetitionScenarios {
    private RepetitionScenarios() {}

    private static MongoCollection<Document> as(
            String application, MongoCollection<Document> collection, ScenarioContext context) {
        MongoClient client = MongoClients.create(context.cluster().rootUri(application));
        context.onEnd(client::close);
        return client.getDatabase(context.database())
                .getCollection(collection.getNamespace().getCollectionName())
                .withWriteConcern(WriteConcern.W1);
    }

    private static void insertUnlessThere(MongoCollection<Document> collection, Document document) {
        try {
            collection.insertOne(document);
        } catch (MongoWriteException refused) {
            if (refused.getError().getCategory() != ErrorCategory.DUPLICATE_KEY) {
                throw refused;
            }
        }
    }

    /** Two workers retry an insert against a unique index. Another application meets a duplicate now and then. */
    public record RetriedDuplicate() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> receipts = context.collection();
            String field = context.name();
            String index = receipts.createIndex(doc(field, 1), new IndexOptions().unique(true));
            receipts.insertOne(doc(field, 1));
            MongoCollection<Document> retried = as("importer", receipts, context);
            MongoCollection<Document> visits = as("tracker", context.collection(), context);
            context.ready();
            context.expect(
                    "retry_loop",
                    60,
                    evidence -> ScenarioContext.namespace(receipts).equals(evidence.getString("blamed_collection"))
                            && "importer".equals(evidence.getString("app_name"))
                            && index.equals(evidence.getString("index")));
            IntStream.range(0, 2)
                    .forEach(worker -> context.every(12, turn -> insertUnlessThere(retried, doc(field, 1))));
            context.every(100, turn -> insertUnlessThere(visits, doc("_id", turn - turn / 10)));
        }
    }

    /** Each request reads the first of many documents, and leaves its cursor open. */
    public record AbandonedCursors() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> items = context.collection();
            ScenarioContext.fill(items, 0, 3000, i -> doc("rank", i));
            MongoCollection<Document> read = as("catalogue", items, context);
            context.ready();
            context.expect(
                    "cursor_leak",
                    100,
                    evidence -> ScenarioContext.namespace(items).equals(evidence.getString("blamed_collection"))
                            && "catalogue".equals(evidence.getString("app_name")));
            context.every(
                    100,
                    turn -> read.find(doc("rank", doc("$gt", 2900)))
                            .batchSize(2)
                            .cursor()
                            .next());
        }
    }
}
