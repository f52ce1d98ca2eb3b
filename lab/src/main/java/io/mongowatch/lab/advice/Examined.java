package io.mongowatch.lab.advice;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoDatabase;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.ShapeParser;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;

/** What the profiler has seen of one shape's runs, summed. */
public record Examined(String shape, double runs, double documents, double keys, double errors) {
    /** Profiles some databases while the work is done, and sums by the agent's id of each shape. */
    public static Map<String, Examined> during(List<MongoDatabase> databases, Runnable work) {
        databases.forEach(database -> {
            database.getCollection("system.profile").drop();
            database.runCommand(doc("create", "system.profile", "capped", true, "size", 100_000_000));
            database.runCommand(doc("profile", 2));
        });
        work.run();
        databases.forEach(database -> database.runCommand(doc("profile", 0)));
        Map<String, Examined> all = new HashMap<>();
        databases.forEach(database -> database.getCollection("system.profile", BsonDocument.class)
                .find()
                .forEach(entry -> add(new Reply(entry), all)));
        return all;
    }

    private static void add(Reply entry, Map<String, Examined> all) {
        boolean later = entry.has("originatingCommand");
        ShapeParser.shape(Namespace.parse(entry.text("ns")), entry.child(later ? "originatingCommand" : "command"))
                .filter(shape -> shape.verb() != Shape.Verb.INSERT
                        && !entry.text("appName").startsWith("mongowatch"))
                .ifPresent(shape -> all.merge(
                        shape.id(),
                        new Examined(
                                shape.namespace() + " " + shape.text(),
                                later ? 0 : 1,
                                entry.numberOr(0, "docsExamined"),
                                entry.numberOr(0, "keysExamined"),
                                entry.has("errCode") ? 1 : 0),
                        Examined::plus));
    }

    private Examined plus(Examined other) {
        return new Examined(
                shape, runs + other.runs, documents + other.documents, keys + other.keys, errors + other.errors);
    }

    double documentsEach() {
        return documents / Math.max(1, runs);
    }

    /** Keys or documents, whichever are more. */
    double mostEach() {
        return Math.max(documents, keys) / Math.max(1, runs);
    }
}
