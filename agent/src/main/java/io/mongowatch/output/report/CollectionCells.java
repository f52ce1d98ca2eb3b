package io.mongowatch.output.report;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.engine.CollectionView;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.output.CheckResult;
import java.util.Comparator;
import java.util.List;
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
                figure(view.documents(), COUNT),
                figure(view.sizeBytes(), BYTES),
                largest(view),
                array(view),
                shardKey(view),
                indexes(view));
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
        return Stream.concat(
                        Stream.of(indexes.size() + " in all"), indexes.stream().flatMap(CollectionCells::faults))
                .collect(Collectors.joining("; "));
    }

    private static Stream<String> faults(CollectionView.Index index) {
        return Stream.of(
                        index.unused()
                                ? index.name() + " unused for " + SECONDS.format(Math.rint(index.countedSeconds()))
                                : "",
                        index.redundantTo().isEmpty() ? "" : index.name() + " redundant to " + index.redundantTo())
                .filter(fault -> !fault.isEmpty());
    }

    static boolean hasPoorKey(CollectionView view) {
        List<String> problems = view.keyProblems();
        return problems != null && !problems.isEmpty();
    }

    static Stream<CollectionView.Index> doubtfulIndexes(CollectionView view) {
        return Stream.ofNullable(view.indexes())
                .flatMap(List::stream)
                .filter(index -> index.unused() || !index.redundantTo().isEmpty());
    }

    /** Those with something to mend come first, and among equals the largest. */
    public static List<CollectionView> inOrder(CheckResult result) {
        return result.collectionsBySize().stream()
                .sorted(Comparator.comparing(
                                (CollectionView view) -> view.findings().isEmpty())
                        .thenComparing(view -> !hasPoorKey(view))
                        .thenComparing(view -> doubtfulIndexes(view).findAny().isEmpty()))
                .toList();
    }
}
