package io.mongowatch.output.report;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.engine.view.CollectionView;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexVerdict;
import io.mongowatch.output.CheckResult;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A collection's row of a report, in words. */
public final class CollectionCells {
    public static final List<String> HEADINGS =
            List.of("Collection", "Documents", "Size", "Largest document", "Longest array", "Shard key", "Indexes");

    private static final String UNKNOWN = "not read";

    private CollectionCells() {}

    public static List<String> of(CollectionView view) {
        return List.of(
                view.namespace().toString(),
                documents(view),
                figure(view.sizeBytes(), BYTES),
                largest(view),
                array(view),
                shardKey(view),
                indexes(view));
    }

    private static String documents(CollectionView view) {
        OptionalDouble buckets = view.details().buckets();
        if (buckets.isEmpty()) {
            return figure(view.documents(), COUNT);
        }
        String measurements =
                view.documents().isPresent() ? "about " + figure(view.documents(), COUNT) + " measurements in " : "";
        return measurements + Words.counted(Math.round(buckets.getAsDouble()), "bucket");
    }

    private static String figure(OptionalDouble value, Unit unit) {
        return value.isPresent() ? unit.format(value.getAsDouble()) : UNKNOWN;
    }

    private static String atLeast(Extremes.@Nullable Reach reach) {
        return reach == Extremes.Reach.ALL ? "" : "at least ";
    }

    private static String largest(CollectionView view) {
        return view.largestBytes().isPresent()
                ? atLeast(view.largestReach()) + figure(view.largestBytes(), BYTES)
                : view.largestReach() == Extremes.Reach.ALL ? "none" : UNKNOWN;
    }

    private static String array(CollectionView view) {
        Extremes.LongArray array = view.longestArray();
        if (array == null) {
            return UNKNOWN;
        }
        return array.path().isEmpty()
                ? (view.arrayReach() == Extremes.Reach.ALL ? "none" : "none seen")
                : atLeast(view.arrayReach()) + COUNT.format(array.length()) + " in " + array.path();
    }

    private static String shardKey(CollectionView view) {
        List<String> problems = view.keyProblems();
        String key = view.shardKey();
        if (key == null || key.isEmpty()) {
            return key == null ? UNKNOWN : "not sharded";
        }
        return key + " "
                + (problems == null
                        ? "was not assessed"
                        : problems.isEmpty()
                                ? "is sound"
                                : "is poor: " + String.join(", ", problems).replace('_', ' '));
    }

    private static String indexes(CollectionView view) {
        List<CollectionView.Index> indexes = view.indexes();
        if (indexes == null) {
            return UNKNOWN;
        }
        return Stream.of(
                        Stream.of(indexes.size() + " in all"),
                        doubtfulIndexes(view).map(CollectionCells::fault),
                        counted(indexes, IndexVerdict.TOO_EARLY, "too early to tell"),
                        counted(indexes, IndexVerdict.UNKNOWN, "whose use is not known"))
                .flatMap(phrases -> phrases)
                .collect(Collectors.joining("; "));
    }

    private static Stream<String> counted(List<CollectionView.Index> indexes, IndexVerdict verdict, String words) {
        long count =
                indexes.stream().filter(index -> index.verdict() == verdict).count();
        return count == 0 ? Stream.empty() : Stream.of(count + " " + words);
    }

    /** Empty for an index with which nothing is known to be wrong. */
    private static String fault(CollectionView.Index index) {
        return switch (index.verdict()) {
            case UNUSED -> index.name() + " unused for " + SECONDS.format(Math.rint(index.countedSeconds()));
            case REDUNDANT -> index.name() + " redundant to " + index.redundantTo();
            case INCONSISTENT -> index.name() + " not the same everywhere";
            case NEEDED, HINTED, USED, TOO_EARLY, UNKNOWN -> "";
        };
    }

    static boolean hasPoorKey(CollectionView view) {
        List<String> problems = view.keyProblems();
        return problems != null && !problems.isEmpty();
    }

    static Stream<CollectionView.Index> doubtfulIndexes(CollectionView view) {
        return Stream.ofNullable(view.indexes())
                .flatMap(List::stream)
                .filter(index -> !fault(index).isEmpty());
    }

    /** For each index that may not be needed or differs between members: the evidence, and the first step. */
    public static Stream<String> indexAdvice(CollectionView view) {
        return doubtfulIndexes(view)
                .map(index -> index.name() + " on " + view.namespace() + ": " + index.advice()
                        + (index.hideCommand().isEmpty() ? "" : " To hide it: " + index.hideCommand()));
    }

    public static boolean hasFault(CollectionView view) {
        return !view.findings().isEmpty()
                || hasPoorKey(view)
                || !view.details().proposals().isEmpty()
                || doubtfulIndexes(view).findAny().isPresent();
    }

    /** Those with findings in the order of these, then those with a poor key or index, and among equals the largest. */
    public static List<CollectionView> inOrder(CheckResult result) {
        Map<Namespace, Integer> ranks = new HashMap<>();
        result.snapshot().findings().stream()
                .flatMap(finding -> Stream.ofNullable(finding.diagnosis().namespace()))
                .forEach(namespace -> ranks.putIfAbsent(namespace, ranks.size()));
        return result.collectionsBySize().stream()
                .sorted(Comparator.comparingInt(
                                (CollectionView view) -> ranks.getOrDefault(view.namespace(), ranks.size()))
                        .thenComparing(view -> !hasPoorKey(view))
                        .thenComparing(view -> !hasFault(view)))
                .toList();
    }
}
