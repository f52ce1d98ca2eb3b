package io.mongowatch.detect.sharding;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.KEY_VALUE;
import static io.mongowatch.finding.EvidenceKeys.RANGE_MAX;
import static io.mongowatch.finding.EvidenceKeys.RANGE_MIN;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Answer;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.signal.SubjectMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Reads a sample of each sharded collection's shard keys, and the chunks that the balancer has flagged, and then counts
 * each suspect value. A collection is unknown until its first search is complete.
 *
 * <p>Fires when one value holds over twice the chunk size, the most that the server moves, whether or not the balancer
 * has met it yet. A flagged chunk with no such value is context.
 *
 * <p>Clears when a later count is under that size.
 */
public final class JumboChunk extends Detector {
    private static final Threshold MULTIPLE = new Threshold(
            "times_chunk_size",
            COUNT,
            2,
            "A value is jumbo above this many chunk sizes. The server refuses to move more than two.");
    private static final Metric FLAGGED =
            Metric.perCollection("jumbo_chunks", "Chunks that the balancer has flagged as jumbo.");
    private static final Metric LARGEST =
            Metric.perCollection("largest_key_value_bytes", "The most data found under one shard-key value.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "jumbo_chunk", "Jumbo chunk", DetectorSpec.Scope.COLLECTION)
            .sees("A shard-key value with too much data to split or move, and whether it blocks a shard's removal.")
            .cannotSee("An unflagged value with under about 0.5% of its collection, which a sample of 1,000 can miss.")
            .remedy("Refine the shard key with the runbook's script, or reshard. Refining cannot be undone, and "
                    + "before 8.0 it breaks upserts that lack the new field. Clearing the flag alone "
                    + "changes nothing, and a forced move blocks writes while it runs.")
            .needs(
                    ShardingMap.class,
                    CollectionStats.class,
                    Probe.SampleKeys.class,
                    Probe.PeekRange.class,
                    Probe.MeasureValue.class)
            .uses(Answer.CommonValues.class, Answer.RangeContent.class, Answer.ValueSize.class)
            .warmup(ofSeconds(20))
            .thresholds(MULTIPLE)
            .metrics(FLAGGED, LARGEST)
            .sizedBy(SIZE_BYTES)
            .build();

    private static final EvidenceKey<Boolean> IS_FLAGGED = EvidenceKey.flag("flagged");
    private static final EvidenceKey<Boolean> BLOCKS_DRAIN = EvidenceKey.flag("blocks_drain");
    private static final int PROBES_PER_ROUND = 2;

    private final SubjectMap<Namespace, HeavyValues> searches = memory.map(HeavyValues::sizeBytes);
    private int sentThisRound;

    public JumboChunk() {
        super(SPEC);
        on(
                Answer.CommonValues.class,
                (common, assessment) -> update(common.namespace(), search -> search.take(common)));
        on(Answer.ValueSize.class, (size, assessment) -> update(size.namespace(), search -> search.take(size)));
        on(Answer.RangeContent.class, (content, assessment) -> {
            ShardedCollection collection =
                    assessment.sharded().get(content.range().subject());
            if (collection != null) {
                update(collection.namespace(), search -> search.take(content, collection));
            }
        });
    }

    /** Stores the search again, so that its new size counts. */
    private void update(Namespace namespace, Consumer<HeavyValues> change) {
        searches.find(namespace).ifPresent(search -> {
            change.accept(search);
            searches.put(namespace, search);
        });
    }

    @Override
    public void assess(Assessment assessment) {
        sentThisRound = 0;
        Each.shardedCollection(assessment, collection -> {
            assessment.metrics().put(FLAGGED, collection.flagged().size(), collection.namespace());
            return assessment
                    .read(CollectionStats.class, collection.namespace())
                    .judge(stats -> judge(collection, stats, assessment));
        });
    }

    private Verdict judge(ShardedCollection collection, CollectionStats stats, Assessment assessment) {
        Namespace namespace = collection.namespace();
        double limit = assessment.limit(MULTIPLE, namespace) * collection.chunkSizeBytes();
        if (!HeavyValues.hasRoomForOne(stats, limit) && collection.flagged().isEmpty()) {
            searches.remove(namespace);
            return Verdict.CLEAR;
        }
        if (stats.isTimeSeries()) {
            return Verdict.partial("a time series cannot be queried by its shard key");
        }
        // After a reshard or a refinement the old values mean nothing.
        HeavyValues search = searches.find(namespace)
                .filter(known -> known.keyFields.equals(collection.keyFields()))
                .orElseGet(() -> begin(collection, assessment));
        for (Probe probe : search.wanted(collection, stats, limit, assessment.now())) {
            if (sentThisRound < PROBES_PER_ROUND && assessment.ask(probe)) {
                sentThisRound++;
            }
        }

        search.measured().forEach(value -> assessment.metrics().put(LARGEST, value.sizeBytes(), namespace));
        Stream<Diagnosis> heavy = search.measured().stream()
                .filter(value -> value.sizeBytes() > limit)
                .map(value -> jumbo(collection, value, assessment));
        Stream<Diagnosis> stale = collection.flagged().stream()
                .flatMap(chunk -> search
                        .bytesIn(chunk)
                        .filter(bytes -> bytes <= limit)
                        .map(bytes -> staleFlag(collection, chunk, bytes))
                        .stream());
        return Verdict.all(Stream.concat(heavy, stale).map(Verdict::firing)).and(coverage(search, collection, stats));
    }

    /** A sample can miss a value, so those of open findings are counted again by name. */
    private HeavyValues begin(ShardedCollection collection, Assessment assessment) {
        HeavyValues search = new HeavyValues(collection.keyFields());
        assessment.findings().of(collection.namespace()).stream()
                .map(OpenFinding::diagnosis)
                .filter(diagnosis -> diagnosis.culprit().equals(keyName(collection)))
                .forEach(diagnosis -> diagnosis.get(KEY_VALUE).ifPresent(search::suspect));
        searches.put(collection.namespace(), search);
        return search;
    }

    private static Verdict coverage(HeavyValues search, ShardedCollection collection, CollectionStats stats) {
        if (!search.isComplete(collection, stats)) {
            return Verdict.partial("its shard-key values have not all been measured yet");
        }
        if (search.isFull()) {
            return Verdict.partial("only " + HeavyValues.MAX_SUSPECTS + " of its heavy values are counted");
        }
        return collection.flagged().size() > HeavyValues.MAX_FLAGS
                ? Verdict.partial("only " + HeavyValues.MAX_FLAGS + " of its flagged chunks are looked into")
                : Verdict.CLEAR;
    }

    private static String keyName(ShardedCollection collection) {
        return String.join(", ", collection.keyFields());
    }

    private static Diagnosis jumbo(ShardedCollection collection, Answer.ValueSize value, Assessment assessment) {
        Namespace namespace = collection.namespace();
        Optional<ShardedCollection.Chunk> chunk =
                collection.chunksFrom(value.routedAs()).stream().findFirst();
        String shard = chunk.map(ShardedCollection.Chunk::shard).orElse("");
        boolean blocksDrain = assessment.topology().isDraining(shard);
        return SPEC.diagnose(SPEC.id(namespace, value.value()), WARNING)
                .in(namespace)
                .on(shard)
                .summary("One value of " + keyName(collection) + " holds " + BYTES.format(value.sizeBytes()) + " in "
                        + namespace + ", against a chunk size of " + BYTES.format(collection.chunkSizeBytes())
                        + "; it can be neither split nor moved"
                        + (blocksDrain ? ", and blocks the removal of " + shard + "." : "."))
                .culprit(keyName(collection))
                .with(KEY_VALUE, value.value())
                .headline(SIZE_BYTES, Math.rint(value.sizeBytes()))
                .with(DOCUMENT_COUNT, value.documents())
                .with(IS_FLAGGED, chunk.filter(collection.flagged()::contains).isPresent())
                .with(RANGE_MIN, chunk.map(ShardedCollection.Chunk::min).orElse(null))
                .with(RANGE_MAX, chunk.map(ShardedCollection.Chunk::max).orElse(null))
                .with(BLOCKS_DRAIN, blocksDrain)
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
        return SPEC.diagnose(SPEC.id(collection.namespace(), "flag", chunk.min()), INFO)
                .in(collection.namespace())
                .on(chunk.shard())
                .summary("A chunk of " + collection.namespace()
                        + " is flagged jumbo, but no heavy value was found in it; the balancer skips it "
                        + "until the flag is cleared.")
                .culprit("stale_flag")
                .with(KEY_VALUE, chunk.min())
                .headline(SIZE_BYTES, Math.rint(bytes))
                .with(IS_FLAGGED, true)
                .with(RANGE_MIN, chunk.min())
                .with(RANGE_MAX, chunk.max())
                .remedy("Run clearJumboFlag on the chunk. If it is still too large, the balancer flags it again "
                        + "and nothing is harmed.")
                .confirmedBy(Confirm.of("db.getSiblingDB(\"config\").chunks.find({jumbo: true, shard: ")
                        .name(chunk.shard())
                        .code("})"));
    }
}
