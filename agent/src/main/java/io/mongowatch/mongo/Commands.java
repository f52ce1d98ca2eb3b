package io.mongowatch.mongo;

import io.mongowatch.parse.Bson;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;

/** Builds commands from values, so that a name or key never passes through a parser. */
public final class Commands {
    /** The sections of a status that no reader uses. */
    private static final List<String> UNREAD_SECTIONS = List.of("""
            locks tcmalloc network security logicalSessionRecordCache indexStats indexBuilds indexBulkBuilder fle
            readPreferenceCounters readConcernCounters electionMetrics twoPhaseCommitCoordinator changeStreamPreImages
            queryAnalyzers tenantMigrations shardSplits scramCache batchedDeletes internalTransactions
            defaultRWConcern opWorkingTime""".split("\\s+"));

    private Commands() {}

    /** A status without what nobody reads, and without these sections. */
    public static BsonDocument serverStatus(String... unwanted) {
        BsonDocument metrics =
                doc("commands", false, "aggStageCounters", false, "operatorCounters", false, "repl", false);
        BsonDocument command = doc("serverStatus", 1, "metrics", metrics);
        Stream.concat(UNREAD_SECTIONS.stream(), Stream.of(unwanted))
                .forEach(section -> command.put(section, new BsonInt32(0)));
        return command;
    }

    /** A document of alternating names and values. */
    public static BsonDocument doc(Object... pairs) {
        return Bson.doc(pairs);
    }

    public static BsonArray array(Object... items) {
        return Bson.array(items);
    }

    /** An aggregation on a collection, or on the database if {@code target} is 1. */
    public static BsonDocument aggregate(Object target, BsonDocument... stages) {
        return doc("aggregate", target, "pipeline", List.of(stages), "cursor", doc("batchSize", Gateway.BATCH_SIZE));
    }

    /** A query for these fields of the documents that match. */
    public static BsonDocument find(String collection, BsonDocument filter, BsonDocument projection) {
        return doc("find", collection, "filter", filter, "projection", projection);
    }

    /** A query for some of a collection's storage statistics. */
    public static BsonDocument storageStats(String collection, BsonDocument projection) {
        return aggregate(collection, doc("$collStats", doc("storageStats", doc())), doc("$project", projection));
    }

    /** A projection that keeps these fields. */
    public static BsonDocument fields(String... names) {
        BsonDocument projection = new BsonDocument();
        Stream.of(names).forEach(name -> projection.append(name, new BsonInt32(1)));
        return projection;
    }
}
