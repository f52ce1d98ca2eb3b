package io.mongowatch.parse.collection;

import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.Revisit;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.DoubleFunction;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Has the server find the largest documents and the longest array among those that a pipeline yields. */
public final class ExtremesParser {
    private static final int MAX_MEASURED = 8;

    private static final BsonDocument DOCUMENT =
            doc("size", doc("$bsonSize", "$$ROOT"), "id", BsonKey.unlessTooLong("$_id"));

    /** The stages that follow the choice of documents. */
    public static final List<BsonDocument> STAGES = List.of(
            doc("$project", doc("_id", 0, "array", ArrayLengths.LONGEST, "document", DOCUMENT)),
            BsonDocument.parse("""
                    {$group: {_id: 0, examined: {$sum: 1}, array: {$max: "$array"}, deeper: {$max: "$array.deeper"},
                      largest: {$maxN: {input: "$document", n: %s}}}}""".formatted(MAX_MEASURED)));

    private ExtremesParser() {}

    /** The reach is given the number of documents that were read. */
    public static Extremes parse(long now, Namespace namespace, DoubleFunction<Extremes.Reach> reach, Reply found) {
        double examined = found.numberOr(0, "examined");
        return new Extremes(
                now,
                namespace,
                reach.apply(examined),
                examined,
                Extremes.largestOf(sizes(found).stream()),
                Optional.of(longestArray(found)));
    }

    /** An {@code _id} need not be unique across shards. The limit keeps every document that is read in the answer. */
    public static List<BsonDocument> stages(Revisit.Documents probe) {
        List<BsonDocument> stages = new ArrayList<>(List.of(
                doc(
                        "$match",
                        doc("$or", probe.ids().stream().map(BsonKey::filter).toList())),
                doc("$limit", MAX_MEASURED)));
        stages.addAll(STAGES);
        return stages;
    }

    public static Revisit.Measured parse(long sentMillis, Revisit.Documents probe, Reply found) {
        return new Revisit.Measured(sentMillis, probe, sizes(found), longestArray(found));
    }

    private static List<Extremes.Sized> sizes(Reply found) {
        return found.children("largest").stream().map(ExtremesParser::sized).toList();
    }

    /** Reads a row that has a document's size and, unless that is too long, its id. */
    static Extremes.Sized sized(Reply row) {
        BsonValue id = row.value("id");
        return new Extremes.Sized(id == null ? null : BsonKey.of(doc("_id", id)), row.number("size"));
    }

    private static Extremes.LongArray longestArray(Reply found) {
        return ArrayLengths.parse(found.child("array")).or(new Extremes.LongArray("", 0, null, found.isTrue("deeper")));
    }
}
