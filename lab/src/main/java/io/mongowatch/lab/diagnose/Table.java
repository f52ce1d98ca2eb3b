package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.concurrent.ThreadLocalRandom;
import org.bson.Document;

/**
 * A collection of documents numbered from zero. Besides the number as {@code _id}, each has these fields.
 *
 * @param key the name of a field that holds the number, and is indexed
 * @param amount that of one which holds the number, and is not
 * @param note that of a random text
 */
public record Table(MongoCollection<Document> collection, int documents, String key, String amount, String note) {
    static Table create(ScenarioContext context, int documents, int textBytes) {
        Table table = new Table(
                context.collection(), documents, word(context, "_no"), word(context, "_sum"), word(context, "_text"));
        table.collection.createIndex(doc(table.key, 1));
        ScenarioContext.fill(
                table.collection,
                0,
                documents,
                i -> doc("_id", i, table.key, i, table.amount, i, table.note, ScenarioContext.text(textBytes)));
        return table;
    }

    private static String word(ScenarioContext context, String suffix) {
        String[] words = {"order", "user", "batch", "route", "offer", "parcel", "grade", "visit"};
        return words[context.random.nextInt(words.length)] + suffix;
    }

    public String name() {
        return collection.getNamespace().getCollectionName();
    }

    /** The number of a document, at random. */
    public int any() {
        return ThreadLocalRandom.current().nextInt(documents);
    }
}
