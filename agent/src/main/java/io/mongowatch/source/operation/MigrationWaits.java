package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Waits;
import io.mongowatch.mongo.Commands;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;

/**
 * Finds the writes that a migration holds in its critical section. They wait for no lock, and inserts are sent again and again,
 * so the evidence is that the donor is in that step while writes are there and hold nothing.
 */
final class MigrationWaits {
    private static final BsonDocument HELD = BsonDocument.parse("""
            {$match: {active: true, connectionId: {$exists: true}, locks: {}, ns: {$not: /^(admin|config|local)\\.|^$/}}}""");
    private static final BsonDocument BY_COLLECTION = BsonDocument.parse("""
            {$group: {waiting: {$sum: 1}, _id: {shard: "$shard", database: {$first: {$split: ["$ns", "."]}},
              collection: {$ifNull: ["$command.insert", "$command.findAndModify", "$command.update", "$command.delete"]}}}}""");

    private MigrationWaits() {}

    /** Takes the rows of the donors that are in their critical section. */
    static Future<Waits> addTo(Waits others, List<Reply> donors, SourceContext context) {
        if (donors.isEmpty()) {
            return Future.succeededFuture(others);
        }
        BsonDocument command = Commands.aggregate(
                1,
                doc("$currentOp", doc("allUsers", true, "truncateOps", false)),
                HELD,
                BY_COLLECTION,
                doc("$match", doc("_id.collection", doc("$type", "string"))),
                doc("$sort", doc("waiting", -1)),
                doc("$limit", 200));
        return context.router().urgently().list("admin", command).map(rows -> {
            Map<String, Waits.OnShard> shards = new HashMap<>(others.shards());
            for (Reply donor : donors) {
                rows.stream()
                        .filter(row -> row.text("_id", "shard").equals(donor.text("shard")))
                        .map(row -> new Waits.Queue(
                                Namespace.of(row.text("_id", "database"), row.text("_id", "collection")),
                                row.number("waiting"),
                                0,
                                0))
                        .filter(queue -> context.inventory.sharded().containsKey(queue.namespace()))
                        .findFirst()
                        .ifPresent(queue -> shards.putIfAbsent(
                                donor.text("shard"),
                                new Waits.OnShard(
                                        List.of(queue),
                                        List.of(new Waits.Holder(
                                                Waits.Kind.MIGRATION, "", "", "", donor.text("opid"), null, 0)))));
            }
            return new Waits(context.now(), shards);
        });
    }
}
