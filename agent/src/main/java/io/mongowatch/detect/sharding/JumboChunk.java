package io.mongowatch.detect.sharding;

import static io.mongowatch.finding.Severity.INFO;
import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Answer;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reports shard-key values that hold more than a chunk can carry, whether or not the balancer has met them yet. */
public final class JumboChunk implements Detector {
    private static final Threshold MULTIPLE = new Threshold(
            "times_chunk_size",
            COUNT,
            2,
            "A value is jumbo above this many chunk sizes. The server refuses to move more than two.");
    private static final Metric FLAGGED =
            Metric.perCollection("jumbo_chunks", "Chunks that the balancer has flagged as jumbo.");
    private static final Metric LARGEST =
            Metric.perCollection("largest_key_value_bytes", "The most data found under one shard-key value.");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "jumbo_chunk",
            "Jumbo chunk",
            "A shard-key value with too much data to split or move, and whether it blocks a shard's removal.",
            "An unflagged value with under about 0.5% of its collection, which a sample of 1,000 can miss.",
            "Add a high-cardinality suffix with refineCollectionShardKey, which needs an index first, or reshard. Clearing the flag alone changes nothing, and a forced move blocks writes while it runs.",
            List.of(Source.CHUNKS, Source.COLLECTION_STATS, Source.DOCUMENTS),
            ofSeconds(20),
            List.of(MULTIPLE),
            List.of(FLAGGED, LARGEST),
            List.of());
    private static final int PROBES_PER_ROUND = 2;

    private final Map<Namespace, HeavyValues> searches = new HashMap<>();
    private final Map<Namespace, List<String>> keys = new HashMap<>();

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof ShardingMap map) {
            keys.keySet().retainAll(map.collections().keySet());
            searches.keySet().retainAll(keys.keySet());
            // After a reshard or a refinement the old values mean nothing.
            map.collections().forEach((namespace, collection) -> {
                if (!collection.keyFields().equals(keys.put(namespace, collection.keyFields()))) {
                    searches.put(namespace, new HeavyValues());
                }
            });
        }
        Namespace about = observation instanceof Answer.CommonValues common
                ? common.namespace()
                : observation instanceof Answer.RangeContent content
                        ? content.namespace()
                        : observation instanceof Answer.ValueSize size ? size.namespace() : null;
        HeavyValues search = about == null ? null : searches.get(about);
        if (search != null) {
            search.observe(observation, requireNonNull(round.inventory.sharded().get(about)));
        }
    }

    @Override
    public void assess(Assessment round) {
        int asked = 0;
        for (ShardedCollection collection : round.inventory.sharded().values()) {
            Namespace namespace = collection.namespace();
            HeavyValues search = searches.get(namespace);
            CollectionStats stats = round.inventory.stats().get(namespace);
            round.metrics.put(FLAGGED, collection.flagged().size(), namespace);
            if (search == null || stats == null || !round.covers(namespace)) {
                continue;
            }
            Optional<Probe> probe = asked < PROBES_PER_ROUND ? search.next(collection, stats, round) : Optional.empty();
            probe.ifPresent(round::ask);
            asked += probe.isPresent() ? 1 : 0;
            double limit = round.limit(MULTIPLE, namespace) * collection.chunkSizeBytes();
            for (Answer.ValueSize value : search.measured()) {
                round.metrics.put(LARGEST, value.sizeBytes(), namespace);
                if (value.sizeBytes() > limit) {
                    round.report(jumbo(collection, value, round));
                }
            }
            collection.flagged().stream()
                    .filter(chunk -> search.bytesIn(chunk) <= limit)
                    .forEach(chunk -> round.report(staleFlag(collection, chunk, search.bytesIn(chunk))));
        }
    }

    private static Diagnosis jumbo(ShardedCollection collection, Answer.ValueSize value, Assessment round) {
        Namespace namespace = collection.namespace();
        Optional<ShardedCollection.Chunk> chunk =
                collection.chunksFrom(value.routedAs()).stream().findFirst();
        String shard = chunk.map(ShardedCollection.Chunk::shard).orElse("");
        boolean blocksDrain = round.inventory.topology().isDraining(shard);
        String key = String.join(", ", collection.keyFields());
        return SPEC.diagnose(WARNING, namespace, value.value())
                .in(namespace)
                .on(shard)
                .summary("One value of " + key + " holds " + BYTES.format(value.sizeBytes()) + " in " + namespace
                        + ", against a chunk size of " + BYTES.format(collection.chunkSizeBytes())
                        + "; it can be neither split nor moved"
                        + (blocksDrain ? ", and blocks the removal of " + shard + "." : "."))
                .culprit(key)
                .key("key", value.value())
                .amount("size_bytes", Math.rint(value.sizeBytes()), BYTES)
                .amount("documents", value.documents(), COUNT)
                .flag("flagged", chunk.filter(collection.flagged()::contains).isPresent())
                .key("min", chunk.map(ShardedCollection.Chunk::min).orElse(null))
                .key("max", chunk.map(ShardedCollection.Chunk::max).orElse(null))
                .flag("blocks_drain", blocksDrain)
                .chart(new Chart.Bars(
                        "Size against what can be moved",
                        BYTES,
                        Map.of("this value", value.sizeBytes()),
                        2 * collection.chunkSizeBytes()))
                .confirmedBy(Confirm.on(namespace)
                        .code(".countDocuments(")
                        .filter(value.value())
                        .code(")"));
    }

    private static Diagnosis staleFlag(ShardedCollection collection, ShardedCollection.Chunk chunk, double bytes) {
        return SPEC.diagnose(INFO, collection.namespace(), "flag", chunk.min())
                .in(collection.namespace())
                .on(chunk.shard())
                .summary(
                        "A chunk of " + collection.namespace()
                                + " is flagged jumbo, but no heavy value was found in it; the balancer skips it until the flag is cleared.")
                .culprit("stale_flag")
                .key("key", chunk.min())
                .amount("size_bytes", Math.rint(bytes), BYTES)
                .flag("flagged", true)
                .key("min", chunk.min())
                .key("max", chunk.max())
                .remedy(
                        "Run clearJumboFlag on the chunk. If it is still too large, the balancer flags it again and nothing is harmed.")
                .confirmedBy(Confirm.of("db.getSiblingDB(\"config\").chunks.find({jumbo: true, shard: ")
                        .name(chunk.shard())
                        .code("})"));
    }
}
