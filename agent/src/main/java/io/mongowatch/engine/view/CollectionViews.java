package io.mongowatch.engine.view;

import static java.util.Objects.requireNonNull;

import io.mongowatch.engine.EngineContext;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Finding;
import io.mongowatch.ledger.document.DocumentSizes;
import io.mongowatch.ledger.document.KnownExtremes;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.sharding.KeyProblems;
import io.mongowatch.model.sharding.ShardedCollection;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts the views of the collections together. That is too much work for every snapshot, so it is done on request. */
public final class CollectionViews {
    /** The kinds of finding that are a verdict on the shard key. */
    private static final Set<String> ABOUT_THE_KEY = Set.of("hot_shard", "jumbo_chunk", "scatter_gather");

    private static final double NEGLIGIBLE_READS_PER_SECOND = 5;

    private final EngineContext context;
    private final Inventory inventory;
    private final boolean keysKnown;
    private final CollectionProfiles profiles;
    private final Function<Namespace, OptionalDouble> growth;
    private final Function<Namespace, OptionalDouble> writes;
    private final Map<Namespace, List<Finding>> findings;
    private final DocumentSizes sizes;
    private final IndexProposals proposals;
    private final Map<Namespace, List<TopShapes.Total>> shapes;

    public CollectionViews(
            EngineContext context,
            CollectionProfiles profiles,
            Function<Namespace, OptionalDouble> growth,
            Function<Namespace, OptionalDouble> writes,
            List<Finding> open,
            DocumentSizes sizes,
            IndexProposals proposals) {
        this.proposals = proposals;
        this.context = context;
        this.profiles = profiles;
        this.growth = growth;
        this.writes = writes;
        inventory = context.inventory();
        keysKnown = CollectionGaps.knowsShardKeys(inventory);
        findings = open.stream()
                .filter(finding -> finding.diagnosis().namespace() != null)
                .collect(Collectors.groupingBy(
                        finding -> requireNonNull(finding.diagnosis().namespace())));
        this.sizes = sizes;
        shapes = context.readable(TopShapes.class).stream()
                .flatMap(top -> top.totals().stream())
                .collect(Collectors.groupingBy(TopShapes.Total::namespace));
    }

    /** The collections and then the views, in no order. */
    public Stream<Namespace> names() {
        return inventory.last(Catalog.class, Subject.CLUSTER).stream()
                .flatMap(catalog -> Stream.concat(catalog.collections().keySet().stream(), catalog.views().stream()));
    }

    /** Takes one of the {@link #names}. */
    public CollectionView of(Namespace namespace) {
        return of(namespace, true);
    }

    /** The same without the indexes to create, whose choice is too much work for a list that does not show them. */
    public CollectionView withoutProposals(Namespace namespace) {
        return of(namespace, false);
    }

    private CollectionView of(Namespace namespace, boolean proposing) {
        if (!inventory.collections().containsKey(namespace)) {
            return CollectionView.ofView(namespace);
        }
        CollectionProfiles.Profile profile = profiles.of(namespace);
        Optional<CollectionStats> stats = inventory.last(CollectionStats.class, namespace);
        ShardedCollection sharded = inventory.sharded().get(namespace);
        List<Finding> open = findings.getOrDefault(namespace, List.of());
        KnownExtremes extremes = sizes.extremesOf(namespace);
        List<CollectionView.Document> largest = largest(namespace);
        Extremes.LongArray array = extremes.array();
        boolean arrayKnown = extremes.arrayBasis().isPresent() && !(extremes.isArrayLost() && array.length() == 0);
        boolean timeSeries = inventory.collections().get(namespace) == Catalog.Type.TIMESERIES;
        OptionalDouble stored = sum(stats, CollectionStats.Part::ownedDocuments);
        List<CollectionView.Part> parts =
                stats.map(read -> parts(read, sharded, profile)).orElse(List.of());
        List<TopShapes.Total> totals = shapes.getOrDefault(namespace, List.of());
        IndexUse indexes = profile.indexes;
        List<String> proposalGaps = proposing ? proposals.gaps(namespace) : List.of();
        List<String> shardKey = sharded == null ? List.of() : sharded.keyFields();
        return new CollectionView(
                namespace,
                stats.map(read -> wall(read.atMillis())).orElse(null),
                timeSeries ? stats.map(profile::measurements).orElse(OptionalDouble.empty()) : stored,
                sum(stats, CollectionStats.Part::ownedBytes),
                growth.apply(namespace),
                isStreamed(namespace) ? writes.apply(namespace) : OptionalDouble.empty(),
                largest,
                reach(extremes.sizeBasis(), extremes.isLargestLost()),
                arrayKnown ? new Extremes.LongArray(context.shownPath(namespace, array.path()), array.length()) : null,
                arrayKnown ? reach(extremes.arrayBasis(), extremes.isArrayLost() || array.deeper()) : null,
                indexes == null ? null : new IndexViews(context, indexes, keysKnown ? shardKey : null).all(),
                sharded == null ? (keysKnown ? "" : null) : pattern(sharded),
                sharded == null ? null : keyProblems(profile.key, open),
                parts,
                queries(totals),
                open,
                Stream.concat(
                                CollectionGaps.of(inventory, namespace, profile, extremes).stream(),
                                proposalGaps.stream())
                        .toList(),
                CollectionGaps.isExamined(inventory, namespace, profile, extremes),
                new CollectionView.Details(
                        timeSeries ? CollectionView.Type.TIMESERIES : CollectionView.Type.COLLECTION,
                        reads(parts),
                        timeSeries ? stored : OptionalDouble.empty(),
                        largest.isEmpty() ? null : largest.get(0).measuredAt(),
                        arrayKnown ? wall(extremes.arrayMillis()) : null,
                        indexes == null ? null : wall(indexes.atMillis()),
                        applications(totals),
                        proposing ? proposals.of(namespace) : List.of(),
                        proposalGaps));
    }

    private static OptionalDouble reads(List<CollectionView.Part> parts) {
        return parts.stream().allMatch(part -> part.readsPerSecond().isPresent())
                ? parts.stream()
                        .flatMapToDouble(part -> part.readsPerSecond().stream())
                        .reduce(Double::sum)
                : OptionalDouble.empty();
    }

    private Instant wall(long millis) {
        return Instant.ofEpochSecond((millis + context.wallAheadMillis()) / 1000);
    }

    private static OptionalDouble sum(Optional<CollectionStats> stats, ToDoubleFunction<CollectionStats.Part> measure) {
        return stats.stream().mapToDouble(read -> read.sum(measure)).findFirst();
    }

    /** A figure that may no longer be the greatest is only as good as one from a part of the documents. */
    private static Extremes.@Nullable Reach reach(Optional<KnownExtremes.Basis> basis, boolean doubtful) {
        return basis.map(KnownExtremes.Basis::reach)
                .map(reach -> doubtful && reach == Extremes.Reach.ALL ? Extremes.Reach.PART : reach)
                .orElse(null);
    }

    private boolean isStreamed(Namespace namespace) {
        return inventory.collections().get(namespace) != Catalog.Type.TIMESERIES
                && inventory
                        .last(Catalog.class, Subject.CLUSTER)
                        .filter(catalog -> catalog.unstreamedDatabases().contains(namespace.database()))
                        .isEmpty();
    }

    private List<CollectionView.Document> largest(Namespace namespace) {
        return sizes.largestIn(namespace).stream()
                .map(document -> new CollectionView.Document(
                        keyText(document.id()), document.sizeBytes(), wall(document.atMillis())))
                .toList();
    }

    private String keyText(@Nullable Key key) {
        return key == null ? "" : context.shownKey(key);
    }

    private String pattern(ShardedCollection sharded) {
        return IndexViews.pattern(
                sharded.keyFields().stream()
                        .map(field -> new Index.Field(field, field.equals(sharded.hashedField()) ? "hashed" : "1"))
                        .toList(),
                context.settings().redact());
    }

    private static @Nullable List<String> keyProblems(@Nullable KeyProblems tried, List<Finding> open) {
        List<String> problems = Stream.concat(
                        tried == null ? Stream.empty() : tried.problems().stream(),
                        open.stream().map(Finding::kind).filter(ABOUT_THE_KEY::contains))
                .distinct()
                .toList();
        return tried == null && problems.isEmpty() ? null : problems;
    }

    private static List<CollectionView.Part> parts(
            CollectionStats stats, @Nullable ShardedCollection sharded, CollectionProfiles.Profile profile) {
        return new TreeMap<>(stats.shards())
                .entrySet().stream()
                        .map(part -> new CollectionView.Part(
                                part.getKey(),
                                part.getValue().ownedBytes(),
                                part.getValue().ownedDocuments(),
                                sharded == null
                                        ? OptionalDouble.empty()
                                        : OptionalDouble.of(
                                                sharded.chunksPerShard().getOrDefault(part.getKey(), 0)),
                                rate(stats, profile, part.getKey(), Work::writes),
                                othersReads(stats, profile, part.getKey())))
                        .toList();
    }

    /** Without the agent's own reads. It is empty while those are so many that they may hide the rest. */
    private static OptionalDouble othersReads(CollectionStats stats, CollectionProfiles.Profile profile, String shard) {
        double own = rate(stats, profile, shard, work -> Math.min(work.reads(), profile.ownReads))
                .orElse(0);
        return rate(stats, profile, shard, Work::reads).stream()
                .filter(all -> own <= Math.max(all / 2, NEGLIGIBLE_READS_PER_SECOND))
                .map(all -> all - own)
                .findFirst();
    }

    /** Empty unless the last two readings of the statistics could be compared. */
    private static OptionalDouble rate(
            CollectionStats stats, CollectionProfiles.Profile profile, String shard, ToDoubleFunction<Work> counter) {
        if (profile.workMillis != stats.atMillis()) {
            return OptionalDouble.empty();
        }
        CollectionWork work = profile.work;
        Work done = work == null ? null : work.shards().get(shard);
        if (work == null || done == null) {
            return OptionalDouble.of(0);
        }
        long millis = Math.max(1, stats.atMillis() - work.fromMillis().orElseThrow());
        return OptionalDouble.of(counter.applyAsDouble(done) * 1000 / millis);
    }

    /** Shapes that differ only in what redaction hides share a row. */
    private List<CollectionView.Query> queries(List<TopShapes.Total> totals) {
        Map<List<String>, Double> rows = new HashMap<>();
        totals.stream()
                .filter(total -> !total.shape().isEmpty())
                .forEach(total ->
                        rows.merge(List.of(shape(total.shape()), total.appName()), total.busyRatio(), Double::sum));
        return rows.entrySet().stream()
                .map(row -> new CollectionView.Query(
                        row.getKey().get(0), row.getKey().get(1), row.getValue()))
                .sorted(Comparator.comparingDouble((CollectionView.Query query) -> -query.busyRatio())
                        .thenComparing(CollectionView.Query::shape))
                .toList();
    }

    private static List<CollectionView.Application> applications(List<TopShapes.Total> totals) {
        Map<String, Double> rows = new TreeMap<>();
        totals.forEach(total -> rows.merge(total.appName(), total.busyRatio(), Double::sum));
        return rows.entrySet().stream()
                .map(row -> new CollectionView.Application(row.getKey(), row.getValue()))
                .sorted(Comparator.comparingDouble(application -> -application.busyRatio()))
                .toList();
    }

    private String shape(String text) {
        return context.settings().redact() ? Evidence.Query.withoutMapKeys(text) : text;
    }
}
