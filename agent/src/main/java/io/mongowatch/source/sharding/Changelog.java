package io.mongowatch.source.sharding;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.Reshards;
import io.mongowatch.parse.sharding.ChangelogEntry;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Servers;
import io.vertx.core.Future;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;

/**
 * The last few minutes of {@code config.changelog}, and the last ends of reshards. It is capped and has no index, so
 * only its tail is read.
 */
public final class Changelog {
    private static final int TAIL = 300;
    private static final long KEPT_MILLIS = 600_000;

    /** A bound only tells one range from another here, and it can be long, so the server sends its hash. */
    private static final BsonDocument FIELDS = BsonDocument.parse("""
            {ns: 1, what: 1, time: 1, shard: 1, "details.from": 1, "details.to": 1, "details.newState": 1,
              "details.counts.clonedBytes": 1, "details.min.hash": {$toHashedIndexKey: "$details.min"}}""");

    private final EngineLink engine;
    private final Servers servers;
    private final Map<String, BalancerStatus.Migration> migrations = new BoundedMap<>(2000);
    private final Map<Namespace, Reshards.Aborted> aborted = new BoundedMap<>(100);
    private final Map<Namespace, Long> committedMillis = new BoundedMap<>(100);
    private final Cadence stale = Cadence.every(Duration.ofSeconds(3));
    private String newestId = "";
    private Optional<ZoneOffset> configOffset = Optional.empty();
    private ZoneOffset anyOffset = ZoneOffset.UTC;

    public Changelog(EngineLink engine, Servers servers) {
        this.engine = engine;
        this.servers = servers;
    }

    /** For a reader to which the last few seconds do not matter. Another's reading then serves it. */
    Future<Void> refreshIfStale() {
        return stale.isDue(engine.now()) ? refresh() : Future.succeededFuture();
    }

    Future<Void> refresh() {
        return tail(1).compose(last -> last.isEmpty() || last.get(0).id().equals(newestId)
                        ? Future.succeededFuture(List.<ChangelogEntry>of())
                        : tail(TAIL))
                .map(entries -> {
                    for (int i = entries.size() - 1; i >= 0; i--) {
                        take(entries.get(i));
                    }
                    stale.rest(engine.now());
                    long oldest = engine.now() - KEPT_MILLIS;
                    migrations.values().removeIf(migration -> migration.atMillis() < oldest);
                    return null;
                });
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

    /**
     * The time zone of the config servers, by their newest entry. Where only shards have written lately, theirs stands
     * in.
     */
    ZoneOffset configOffset() {
        return configOffset.orElse(anyOffset);
    }

    /** Newest first. */
    private Future<List<ChangelogEntry>> tail(int entries) {
        BsonDocument command = doc("find", "changelog", "sort", doc("$natural", -1), "projection", FIELDS);
        command.putAll(doc("limit", entries, "batchSize", entries));
        return servers.router(Priority.ROUTINE)
                .list("config", command)
                .map(rows -> rows.stream().map(ChangelogEntry::new).toList());
    }

    private void take(ChangelogEntry entry) {
        newestId = entry.id();
        entry.offset().ifPresent(offset -> {
            anyOffset = offset;
            if (entry.writer().equals(Inventory.CONFIG_SERVERS)) {
                configOffset = Optional.of(offset);
            }
        });
        Namespace namespace = entry.namespace();
        if (!engine.tuning().watches(namespace)) {
            return;
        }
        long at = servers.clocks().toAgentTime(entry.writer(), entry.serverMillis());
        entry.migration(at).ifPresent(migration -> migrations.put(entry.id(), migration));
        if (entry.reshardEnters("aborting")) {
            aborted.put(namespace, new Reshards.Aborted(namespace, at));
        } else if (entry.reshardEnters("committing")) {
            committedMillis.put(namespace, at);
        }
    }
}
