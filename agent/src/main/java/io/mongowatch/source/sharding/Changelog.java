package io.mongowatch.source.sharding;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.Reshards;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bson.BsonDocument;

/** The last few minutes of {@code config.changelog}, and the last ends of reshards. It is capped and has no index, so only its tail is read. */
final class Changelog {
    private static final int TAIL = 300;
    private static final long KEPT_MILLIS = 600_000;

    /** A bound only tells one range from another here, and it can be long, so the server sends its hash. */
    private static final BsonDocument FIELDS = BsonDocument.parse("""
            {ns: 1, what: 1, time: 1, shard: 1, "details.from": 1, "details.to": 1, "details.newState": 1,
              "details.counts.clonedBytes": 1, "details.min.hash": {$toHashedIndexKey: "$details.min"}}""");

    /** An entry's id holds its writer's local time, between the host and an object id. */
    private static final Pattern OFFSET_IN_ID = Pattern.compile("T[\\d:.]+(Z|[+-]\\d\\d:?\\d\\d)-\\p{XDigit}{24}$");

    private final SourceContext context;
    private final Map<String, BalancerStatus.Migration> migrations = new BoundedMap<>(2000);
    private final Map<Namespace, Reshards.Aborted> aborted = new BoundedMap<>(100);
    private final Map<Namespace, Long> committedMillis = new BoundedMap<>(100);
    private String newestId = "";
    private Optional<ZoneOffset> configOffset = Optional.empty();
    private ZoneOffset anyOffset = ZoneOffset.UTC;

    Changelog(SourceContext context) {
        this.context = context;
    }

    Future<Void> refresh() {
        return tail(1).compose(last -> last.isEmpty() || last.get(0).text("_id").equals(newestId)
                        ? Future.succeededFuture(List.<Reply>of())
                        : tail(TAIL))
                .map(entries -> {
                    for (int i = entries.size() - 1; i >= 0; i--) {
                        take(entries.get(i));
                    }
                    long oldest = context.now() - KEPT_MILLIS;
                    migrations.values().removeIf(migration -> migration.atMillis() < oldest);

                    return entries;
                })
                .mapEmpty();
    }

    List<BalancerStatus.Migration> migrations() {
        return migrations.values().stream()
                .sorted(Comparator.comparingLong(BalancerStatus.Migration::atMillis))
                .toList();
    }

    List<Reshards.Aborted> aborted() {
        return List.copyOf(aborted.values());
    }

    /** When the last reshard of each collection reached its commit. */
    Map<Namespace, Long> committedMillis() {
        return Map.copyOf(committedMillis);
    }

    /** The time zone of the config servers, by their newest entry. Where only shards have written lately, theirs stands in. */
    ZoneOffset configOffset() {
        return configOffset.orElse(anyOffset);
    }

    private Future<List<Reply>> tail(int entries) {
        return context.router()
                .list(
                        "config",
                        doc(
                                "find",
                                "changelog",
                                "sort",
                                doc("$natural", -1),
                                "projection",
                                FIELDS,
                                "limit",
                                entries,
                                "batchSize",
                                entries));
    }

    private void take(Reply entry) {
        newestId = entry.text("_id");
        Matcher offset = OFFSET_IN_ID.matcher(newestId);
        if (offset.find()) {
            anyOffset = ZoneOffset.of(offset.group(1));
            if (entry.text("shard").equals("config")) {
                configOffset = Optional.of(anyOffset);
            }
        }
        Namespace namespace = Namespace.parse(entry.text("ns"));
        if (!context.tuning().watches(namespace)) {
            return;
        }
        long at = context.clocks.toAgentTime(entry.text("shard"), entry.millis("time"));
        Reply details = entry.child("details");
        String what = entry.text("what");
        // One failure writes up to three entries, of which moveChunk.error is always one.
        if (what.equals("moveChunk.commit") || what.equals("moveChunk.error")) {
            migrations.put(
                    newestId,
                    new BalancerStatus.Migration(
                            at,
                            namespace,
                            BsonKey.of(details.child("min").bson()),
                            details.text("from"),
                            details.text("to"),
                            what.endsWith("error"),
                            details.numberOr(0, "counts", "clonedBytes")));
        } else if (what.equals("resharding.coordinator.transition")
                && details.text("newState").equals("aborting")) {
            aborted.put(namespace, new Reshards.Aborted(namespace, at));
        } else if (what.equals("resharding.coordinator.transition")
                && details.text("newState").equals("committing")) {
            committedMillis.put(namespace, at);
        }
    }
}
