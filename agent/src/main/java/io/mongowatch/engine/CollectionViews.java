package io.mongowatch.engine;

import static java.util.Objects.requireNonNull;

import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.sharding.KeyProblems;
import io.mongowatch.model.sharding.ShardedCollection;
import java.time.Instant;
import java.util.HashSet;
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

/** Puts the views of the collections together, at one moment. That is too much work for every snapshot, so it is done when asked for. */
final class CollectionViews {
    private static final int MAX_QUERIES = 10;
    /** The kinds of finding that are a verdict on the shard key. */
    private static final Set<String> ABOUT_THE_KEY = Set.of("hot_shard", "jumbo_chunk", "scatter_gather");

    private final EngineContext context;
    private final Inventory inventory;
    private final boolean keysKnown;
    private final CollectionProfiles profiles;
    private final Function<Namespace, OptionalDouble> growth;
    private final Optional<Map<Namespace, Double>> writes;
    private final Map<Namespace, List<Finding>> findings;
    private final Map<Namespace, List<TrackedDocument>> followed;
    private final Map<Namespace, List<TopShapes.Use>> shapes;

    CollectionViews(
            EngineContext context,
            CollectionProfiles profiles,
            Function<Namespace, OptionalDouble> growth,
            Optional<Map<Namespace, Double>> writes,
            List<Finding> open,
            List<TrackedDocument> documents) {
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
        followed = documents.stream().collect(Collectors.groupingBy(TrackedDocument::namespace));
        shapes = context.readable(TopShapes.class).stream()
                .flatMap(top -> top.uses().stream())
                .collect(Collectors.groupingBy(use -> use.shape().namespace()));
    }

    List<CollectionView> all() {
        return inventory.collections().keySet().stream().map(this::of).toList();
    }

    private CollectionView of(Namespace namespace) {
        CollectionProfiles.Profile profile = profiles.of(namespace);
        Optional<CollectionStats> stats = inventory.last(CollectionStats.class, namespace);
        ShardedCollection sharded = inventory.sharded().get(namespace);
        List<Finding> open = findings.getOrDefault(namespace, List.of());
        Optional<Extremes> byArray = Optional.ofNullable(profile.byArray);
        return new CollectionView(
                namespace,
                stats.map(read -> Instant.ofEpochSecond((read.atMillis() + context.wallAheadMillis()) / 1000))
                        .orElse(null),
                stats.stream()
                        .mapToDouble(read -> read.sum(CollectionStats.Part::ownedDocuments))
                        .findFirst(),
                stats.stream()
                        .mapToDouble(read -> read.sum(CollectionStats.Part::ownedBytes))
                        .findFirst(),
                growth.apply(namespace),
                writes.filter(rates -> isStreamed(namespace)).stream()
                        .mapToDouble(rates -> rates.getOrDefault(namespace, 0.0))
                        .findFirst(),
                largest(namespace, profile.bySize),
                profile.bySize == null ? null : profile.bySize.reach(),
                byArray.flatMap(Extremes::longestArray)
                        .map(array -> new Extremes.LongArray(context.shownPath(array.path()), array.length()))
                        .orElse(null),
                byArray.map(Extremes::reach).orElse(null),
                profile.indexes == null
                        ? null
                        : indexes(profile.indexes, sharded == null ? List.of() : sharded.keyFields()),
                sharded == null
                        ? (keysKnown ? "" : null)
                        : pattern(sharded.keyFields().stream()
                                .map(field -> new IndexUse.Field(
                                        field, field.equals(sharded.hashedField()) ? "hashed" : "1"))),
                sharded == null ? null : keyProblems(profile.key, open),
                stats.map(read -> parts(read, sharded, profile.work)).orElse(List.of()),
                queries(namespace),
                open,
                CollectionGaps.of(inventory, namespace, profile, profiles.whyMissing()),
                CollectionGaps.isExamined(inventory, namespace, profile));
    }

    private boolean isStreamed(Namespace namespace) {
        return inventory.collections().get(namespace) != Catalog.Type.TIMESERIES
                && inventory
                        .last(Catalog.class, Subject.CLUSTER)
                        .filter(catalog -> catalog.unstreamedDatabases().contains(namespace.database()))
                        .isEmpty();
    }

    /** The size of a followed document is newer than any pass. */
    private List<CollectionView.Document> largest(Namespace namespace, @Nullable Extremes found) {
        List<Extremes.Sized> fresh = followed.getOrDefault(namespace, List.of()).stream()
                .map(document -> new Extremes.Sized(document.key().project(List.of("_id")), document.lastBytes()))
                .toList();
        Set<@Nullable Key> seen = new HashSet<>();
        return Extremes.largestOf(
                        Stream.concat(fresh.stream(), found == null ? Stream.empty() : found.largest().stream())
                                .filter(document -> document.sizeBytes() > 0
                                        && (document.key() == null || seen.add(document.key()))))
                .stream()
                .map(document -> new CollectionView.Document(keyText(document.key()), document.sizeBytes()))
                .toList();
    }

    private String keyText(@Nullable Key key) {
        return key == null ? "" : context.shownKey(key);
    }

    private List<CollectionView.Index> indexes(IndexUse use, List<String> shardKey) {
        return use.indexes().stream()
                .map(index -> new CollectionView.Index(
                        context.shownPath(index.name()),
                        pattern(index.key().stream()),
                        index.traits().stream()
                                .sorted()
                                .map(IndexUse.Trait::label)
                                .toList(),
                        index.uses(),
                        index.countedSeconds(),
                        keysKnown && use.isUnused(index, shardKey),
                        use.covering(index, shardKey)
                                .filter(other -> keysKnown)
                                .map(other -> context.shownPath(other.name()))
                                .orElse("")))
                .toList();
    }

    private String pattern(Stream<IndexUse.Field> fields) {
        return fields.map(field ->
                        (field.path().matches("[A-Za-z_]\\w*") ? field.path() : shape(Confirm.quote(field.path())))
                                + ": " + (field.kind().endsWith("1") ? field.kind() : Confirm.quote(field.kind())))
                .collect(Collectors.joining(", ", "{", "}"));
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
            CollectionStats stats, @Nullable ShardedCollection sharded, @Nullable CollectionWork work) {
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
                                rate(work, part.getKey(), Work::writes),
                                rate(work, part.getKey(), Work::reads)))
                        .toList();
    }

    private static OptionalDouble rate(@Nullable CollectionWork work, String shard, ToDoubleFunction<Work> counter) {
        Work done = work == null ? null : work.shards().get(shard);
        return work == null || done == null
                ? OptionalDouble.empty()
                : OptionalDouble.of(counter.applyAsDouble(done)
                        * 1000
                        / Math.max(
                                1, work.stats().atMillis() - work.fromMillis().orElseThrow()));
    }

    private List<CollectionView.Query> queries(Namespace namespace) {
        return shapes.getOrDefault(namespace, List.of()).stream()
                .limit(MAX_QUERIES)
                .map(use -> new CollectionView.Query(
                        shape(use.shape().text()), use.appName(), use.seconds() / TopShapes.WINDOW_SECONDS))
                .toList();
    }

    private String shape(String text) {
        return context.settings().redact() ? Evidence.Query.withoutMapKeys(text) : text;
    }
}
