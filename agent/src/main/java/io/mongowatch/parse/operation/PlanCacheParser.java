package io.mongowatch.parse.operation;

import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.CachedPlans;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.IndexTerms;
import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** The pipeline that lists a collection's cached plans, and the meaning of its rows. */
public final class PlanCacheParser {
    public static final int MAX_ENTRIES = 50;

    private static final int MAX_STAGES = 6;

    /** An entry of the slot-based engine has no query, and is left out, as is one with a collation. */
    public static final List<BsonDocument> STAGES = List.of(
            doc("$planCacheStats", doc()),
            doc(
                    "$match",
                    doc("createdFromQuery", doc("$exists", true), "createdFromQuery.collation", doc("$exists", false))),
            doc("$sort", doc("timeOfCreation", -1)),
            doc("$limit", MAX_ENTRIES),
            doc(
                    "$project",
                    doc(
                            "hash",
                            doc("$ifNull", List.of("$planCacheShapeHash", "$queryHash")),
                            "timeOfCreation",
                            1,
                            "filter",
                            BsonKey.unlessTooLong("$createdFromQuery.query"),
                            "sort",
                            BsonKey.unlessTooLong("$createdFromQuery.sort"),
                            "key",
                            doc(
                                    "$ifNull",
                                    Stream.iterate("$cachedPlan", stage -> stage + ".inputStage")
                                            .limit(MAX_STAGES)
                                            .map(stage -> stage + ".keyPattern")
                                            .toList()))));

    private PlanCacheParser() {}

    public static CachedPlans parse(long now, Namespace namespace, List<Reply> rows) {
        return new CachedPlans(
                now,
                namespace,
                rows.stream()
                        .filter(row ->
                                row.has("filter") && !row.child("key").bson().isEmpty())
                        .flatMap(row -> ShapeParser.shape(
                                        namespace,
                                        new Reply(doc(
                                                "find",
                                                "",
                                                "filter",
                                                row.child("filter").bson(),
                                                "sort",
                                                row.child("sort").bson())))
                                .stream()
                                .map(shape -> new CachedPlans.Entry(
                                        shape.search(),
                                        Plan.along(IndexTerms.key(row.child("key"))),
                                        row.text("hash"),
                                        row.millis("timeOfCreation"))))
                        .toList());
    }
}
