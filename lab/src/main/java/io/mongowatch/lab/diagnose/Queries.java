package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.bson.Document;

/** Operations that several scripts use. */
final class Queries {
    private Queries() {}

    /** An indexed read whose cost follows the number of documents. */
    static void sumOfRange(MongoCollection<Document> collection, Table table, int documents) {
        int from = table.any() % (table.documents() - documents);
        collection
                .aggregate(List.of(
                        doc("$match", doc(table.key(), doc("$gte", from, "$lt", from + documents))),
                        doc("$group", doc("_id", 0, "sum", doc("$sum", "$" + table.amount())))))
                .first();
    }

    /** A read of every document, which finds none. */
    static void scan(MongoCollection<Document> collection, Table table) {
        collection.find(doc(table.amount(), -1 - table.any())).first();
    }

    static List<Integer> numbers(int count, int below) {
        return ThreadLocalRandom.current().ints(count, 0, below).boxed().toList();
    }

    /** Fetches each document, and returns little of it. */
    static void readItems(MongoCollection<Document> collection, Table table, List<Integer> keys) {
        collection
                .find(doc(table.key(), doc("$in", keys)))
                .projection(doc(table.amount(), 1))
                .batchSize(1000)
                .into(new ArrayList<>());
    }
}
