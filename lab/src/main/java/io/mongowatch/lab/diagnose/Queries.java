package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import java.util.List;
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
}
