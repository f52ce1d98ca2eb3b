package io.mongowatch.output.api;

import static io.mongowatch.output.api.JsonValues.rounded;
import static io.mongowatch.output.api.JsonValues.text;

import io.mongowatch.engine.view.CollectionView;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.collection.CollectionHour;
import io.mongowatch.model.collection.Extremes;
import java.time.Instant;
import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * A collection as the API and the report of {@code check} give it. The last five fields come only when one collection
 * is asked for.
 */
record CollectionJson(
        String namespace,
        String type,
        @Nullable String measuredAt,
        @Nullable Number documents,
        @Nullable String documentsBasis,
        @Nullable Number buckets,
        @Nullable Number sizeBytes,
        @Nullable Number growthBytesPerDay,
        @Nullable Number writesPerSecond,
        @Nullable Number readsPerSecond,
        @Nullable Number largestDocumentBytes,
        @Nullable String largestDocumentAt,
        @Nullable String largestDocumentAmong,
        @Nullable Number longestArray,
        @Nullable String longestArrayField,
        @Nullable String longestArrayAmong,
        @Nullable String longestArrayAt,
        @Nullable List<IndexRow> indexes,
        @Nullable String indexesAt,
        @Nullable String shardKey,
        String shardKeyVerdict,
        @Nullable List<String> shardKeyProblems,
        List<FindingRow> findings,
        List<String> notCovered,
        @Nullable List<DocumentRow> largestDocuments,
        @Nullable List<ShardRow> shards,
        @Nullable List<ApplicationRow> applications,
        @Nullable List<QueryRow> queries,
        @Nullable List<HourRow> hours) {

    record IndexRow(
            String name,
            String key,
            @Nullable List<String> traits,
            Number uses,
            long countedSeconds,
            boolean usesPartial,
            String verdict,
            boolean unused,
            @Nullable String redundantTo,
            @Nullable String advice,
            @Nullable String hideCommand) {
        static IndexRow of(CollectionView.Index index) {
            return new IndexRow(
                    index.name(),
                    index.key(),
                    index.traits().isEmpty() ? null : index.traits(),
                    rounded(index.uses()),
                    Math.round(index.countedSeconds()),
                    index.usesPartial(),
                    index.verdict().label(),
                    index.unused(),
                    text(index.redundantTo()),
                    text(index.advice()),
                    text(index.hideCommand()));
        }
    }

    record FindingRow(String id, String kind, String severity) {}

    record DocumentRow(
            @Nullable String key,
            Number sizeBytes,
            @Nullable String measuredAt) {}

    record ApplicationRow(@Nullable String appName, Number busyRatio) {}

    record ShardRow(
            @Nullable String name,
            Number sizeBytes,
            Number documents,
            @Nullable Number chunks,
            @Nullable Number writesPerSecond,
            @Nullable Number readsPerSecond) {
        static ShardRow of(CollectionView.Part part) {
            return new ShardRow(
                    text(part.shard()),
                    rounded(part.sizeBytes()),
                    rounded(part.documents()),
                    figure(part.chunks()),
                    figure(part.writesPerSecond()),
                    figure(part.readsPerSecond()));
        }
    }

    record QueryRow(String shape, @Nullable String appName, Number busyRatio) {}

    record HourRow(String at, Number sizeBytes, Number documents, Number writes) {
        static HourRow of(CollectionHour hour) {
            return new HourRow(
                    Instant.ofEpochSecond(hour.measuredMillis() / 1000).toString(),
                    rounded(hour.sizeBytes()),
                    rounded(hour.documents()),
                    rounded(hour.writes()));
        }
    }

    /** The hours are null for a row of a list. */
    static CollectionJson of(CollectionView view, @Nullable List<CollectionHour> hours) {
        Extremes.LongArray array = view.longestArray();
        List<CollectionView.Index> indexes = view.indexes();
        CollectionView.Details details = view.details();
        return new CollectionJson(
                view.namespace().toString(),
                details.type().label(),
                text(view.measuredAt()),
                figure(view.documents()),
                details.buckets().isPresent() && view.documents().isPresent() ? "estimated" : null,
                figure(details.buckets()),
                figure(view.sizeBytes()),
                figure(view.growthBytesPerDay()),
                figure(view.writesPerSecond()),
                figure(details.readsPerSecond()),
                figure(view.largestBytes()),
                text(details.largestAt()),
                label(view.largestReach()),
                array == null ? null : rounded(array.length()),
                array == null ? null : text(array.path()),
                label(view.arrayReach()),
                text(details.arrayAt()),
                indexes == null ? null : indexes.stream().map(IndexRow::of).toList(),
                text(details.indexesAt()),
                text(view.shardKey()),
                keyVerdict(view),
                view.keyProblems(),
                view.findings().stream()
                        .map(finding -> new FindingRow(
                                finding.id(), finding.kind(), finding.severity().label()))
                        .toList(),
                view.notCovered(),
                hours == null
                        ? null
                        : view.largest().stream()
                                .map(document -> new DocumentRow(
                                        text(document.key()),
                                        rounded(document.sizeBytes()),
                                        text(document.measuredAt())))
                                .toList(),
                hours == null ? null : view.shards().stream().map(ShardRow::of).toList(),
                hours == null
                        ? null
                        : details.applications().stream()
                                .map(each -> new ApplicationRow(text(each.appName()), rounded(each.busyRatio())))
                                .toList(),
                hours == null
                        ? null
                        : view.queries().stream()
                                .map(query ->
                                        new QueryRow(query.shape(), text(query.appName()), rounded(query.busyRatio())))
                                .toList(),
                hours == null ? null : hours.stream().map(HourRow::of).toList());
    }

    static String keyVerdict(CollectionView view) {
        List<String> problems = view.keyProblems();
        return "".equals(view.shardKey())
                ? "not_sharded"
                : problems == null ? "not_assessed" : problems.isEmpty() ? "sound" : "poor";
    }

    private static @Nullable String label(@Nullable Labelled value) {
        return value == null ? null : value.label();
    }

    private static @Nullable Number figure(OptionalDouble value) {
        return value.isPresent() ? rounded(value.getAsDouble()) : null;
    }
}
