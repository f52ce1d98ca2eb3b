package io.mongowatch.engine.lifecycle;

import static io.mongowatch.model.ClusterEvent.Kind.INDEX_CREATED;
import static io.mongowatch.model.ClusterEvent.Kind.INDEX_DROPPED;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;

import io.mongowatch.engine.EngineContext;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Notices elections, migrations, and collections and indexes that come and go, by comparing each poll with the one
 * before.
 */
final class ClusterEvents {
    /** A dropped database can end thousands of collections. */
    private static final int MAX_NAMED_AT_ONCE = 200;

    /** A listing that arrives this soon after a drop may have been read before it. */
    private static final long STALE_LISTING_MILLIS = 10_000;

    /** A server's time is read a little differently at each poll. */
    private static final long SAME_MIGRATION_MILLIS = 2000;

    private final EngineContext context;
    private final Consumer<ClusterEvent> sink;
    private final Map<String, String> primaries = new BoundedMap<>(1000);
    private final Map<List<Object>, Long> migrationMillis = new BoundedMap<>(2000);
    private final SubjectMaps memory;
    private final SubjectMap<Namespace, IndexNames> indexes;

    /** When the feed showed the drop of a collection that was still listed. */
    private final Map<Namespace, Long> droppedMillis = new BoundedMap<>(MAX_NAMED_AT_ONCE);

    private @Nullable Catalog catalog;
    private Tuning listedUnder;

    /** The events that it passes on have their times on the agent's clock. */
    ClusterEvents(EngineContext context, Consumer<ClusterEvent> sink) {
        this.context = context;
        this.sink = sink;
        memory = new SubjectMaps(context.inventory().memory().pool(MemoryBudget.Share.DETECTORS));
        indexes = memory.cache(IndexNames::sizeBytes);
        listedUnder = context.tuning();
    }

    /** What changed while another agent watched did not change now. */
    void roleChanged() {
        primaries.clear();
        indexes.removeIf((namespace, known) -> true);
        droppedMillis.clear();
        catalog = null;
    }

    /** The changelog reaches back before a restart, so migrations up to the given time are on record already. */
    void observe(Observation observation, long recordedUntilMillis) {
        if (observation instanceof MemberStatus status && status.primary()) {
            String before = primaries.put(status.shard(), status.host());
            if (before != null && !before.equals(status.host())) {
                add(
                        status.atMillis(),
                        ClusterEvent.Kind.ELECTION,
                        null,
                        status.shard(),
                        status.host() + " took over as primary from " + before + ".");
            }
        } else if (observation instanceof BalancerStatus balancer) {
            balancer.migrations().forEach(migration -> migrated(migration, recordedUntilMillis));
        } else if (observation instanceof Catalog latest) {
            listed(latest);
        } else if (observation instanceof IndexNames latest) {
            indexes.find(latest.namespace()).ifPresent(before -> compare(before, latest));
            indexes.put(latest.namespace(), latest);
        } else if (observation instanceof CollectionGone gone) {
            memory.observe(observation);
            if (catalog != null && catalog.collections().containsKey(gone.namespace())) {
                droppedMillis.putIfAbsent(gone.namespace(), context.clock().millis());
            }
        }
    }

    private void migrated(BalancerStatus.Migration migration, long recordedUntilMillis) {
        List<Object> range =
                List.of(migration.namespace(), migration.min(), migration.from(), migration.to(), migration.failed());
        if (migration.atMillis()
                > migrationMillis.getOrDefault(range, recordedUntilMillis - SAME_MIGRATION_MILLIS)
                        + SAME_MIGRATION_MILLIS) {
            migrationMillis.put(range, migration.atMillis());
            String route = " from " + migration.from() + " to " + migration.to();
            add(
                    migration.atMillis(),
                    ClusterEvent.Kind.MIGRATION,
                    migration.namespace(),
                    migration.from(),
                    migration.failed()
                            ? "A migration" + route + " failed."
                            : "A range of " + BYTES.format(migration.bytes()) + " moved" + route + ".");
        }
    }

    /** A collection that the settings or the grants newly show, or hide, was neither made nor dropped. */
    private void listed(Catalog latest) {
        Catalog before = catalog;
        Tuning tuning = context.tuning();
        if (before != null) {
            changed(
                    ClusterEvent.Kind.COLLECTION_CREATED,
                    "created",
                    latest.collections().keySet().stream()
                            .filter(namespace -> before.rulesOut(namespace) && listedUnder.watches(namespace)));
            changed(
                    ClusterEvent.Kind.COLLECTION_DROPPED,
                    "dropped",
                    before.collections().keySet().stream()
                            .filter(namespace -> latest.rulesOut(namespace) && tuning.watches(namespace)));
        }
        replaced(latest);
        catalog = latest;
        listedUnder = tuning;
    }

    /** An application that goes on writing makes a dropped collection again at once, so no listing ever lacks it. */
    private void replaced(Catalog latest) {
        droppedMillis.keySet().retainAll(latest.collections().keySet());
        Map.copyOf(droppedMillis).forEach((namespace, atMillis) -> {
            if (context.clock().millis() - atMillis >= STALE_LISTING_MILLIS) {
                droppedMillis.remove(namespace);
                add(
                        atMillis,
                        ClusterEvent.Kind.COLLECTION_DROPPED,
                        namespace,
                        "",
                        "The collection was dropped or replaced, and one of its name exists again.");
            }
        });
    }

    private void changed(ClusterEvent.Kind kind, String verb, Stream<Namespace> collections) {
        List<Namespace> all = collections.sorted().toList();
        long now = context.clock().millis();
        all.stream()
                .limit(MAX_NAMED_AT_ONCE)
                .forEach(namespace -> add(
                        droppedMillis.getOrDefault(namespace, now),
                        kind,
                        namespace,
                        "",
                        "The collection was " + verb + ", or renamed."));
        if (all.size() > MAX_NAMED_AT_ONCE) {
            add(
                    now,
                    kind,
                    null,
                    "",
                    COUNT.format(all.size() - MAX_NAMED_AT_ONCE) + " more collections were " + verb + ".");
        }
    }

    /** An idle collection is read only now and then, so all that is known is between which two readings it happened. */
    private void compare(IndexNames before, IndexNames after) {
        BiConsumer<ClusterEvent.Kind, String> between = (kind, what) -> sink.accept(new ClusterEvent(
                before.atMillis(),
                OptionalLong.of(after.atMillis()),
                kind,
                after.namespace(),
                "",
                "The index " + what));
        after.notIn(before).forEach(name -> between.accept(INDEX_CREATED, context.shownIndex(name) + " was created."));
        before.notIn(after).forEach(name -> between.accept(INDEX_DROPPED, context.shownIndex(name) + " was dropped."));
    }

    private void add(
            long atMillis, ClusterEvent.Kind kind, @Nullable Namespace namespace, String shard, String summary) {
        sink.accept(new ClusterEvent(atMillis, OptionalLong.empty(), kind, namespace, shard, summary));
    }
}
