package io.mongowatch.output.api;

import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;

import io.mongowatch.engine.view.CollectionView;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexProposal;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * Which collections an answer holds, and in what order.
 *
 * @param namespace one collection, which then comes with its details; or empty
 * @param search text that the name must hold, in any letter case
 */
public record CollectionQuery(String namespace, String search, Order order, int offset, int limit) {
    public static final int MAX_LIMIT = 5000;

    /** Names go from A to Z. A figure goes from the greatest down, with the unknown ones last. */
    public enum Order implements Labelled {
        NAMESPACE,
        SIZE_BYTES,
        DOCUMENTS,
        GROWTH_BYTES_PER_DAY,
        WRITES_PER_SECOND,
        READS_PER_SECOND,
        LARGEST_DOCUMENT_BYTES,
        LONGEST_ARRAY,
        INDEX_ADVICE,
        FINDINGS;

        public Comparator<CollectionView> comparator() {
            return Comparator.comparingDouble(this::rank).thenComparing(CollectionView::namespace);
        }

        private double rank(CollectionView view) {
            return -figure(view).orElse(Double.NEGATIVE_INFINITY);
        }

        private OptionalDouble figure(CollectionView view) {
            return switch (this) {
                case NAMESPACE -> OptionalDouble.empty();
                case SIZE_BYTES -> view.sizeBytes();
                case DOCUMENTS -> view.documents();
                case GROWTH_BYTES_PER_DAY -> view.growthBytesPerDay();
                case WRITES_PER_SECOND -> view.writesPerSecond();
                case READS_PER_SECOND -> view.details().readsPerSecond();
                case LARGEST_DOCUMENT_BYTES -> view.largestBytes();
                case LONGEST_ARRAY ->
                    Stream.ofNullable(view.longestArray())
                            .mapToDouble(Extremes.LongArray::length)
                            .findFirst();
                case INDEX_ADVICE ->
                    DoubleStream.concat(
                                    view.details().proposals().stream().mapToDouble(IndexProposal::savedRatio),
                                    Stream.concat(view.removable(), view.details().proposalGaps().stream())
                                            .mapToDouble(other -> 0))
                            .reduce(Double::sum);
                case FINDINGS ->
                    view.findings().stream()
                            .mapToDouble(finding -> switch (finding.severity()) {
                                case CRITICAL -> 3;
                                case WARNING -> 2;
                                case INFO -> 1;
                            })
                            .max();
            };
        }
    }

    /** The collections that were asked for, and how many match in all. */
    public record Page(List<CollectionView> rows, int total) {}

    private record Ranked(Namespace namespace, double rank) {}

    /**
     * Holds only the rows of the page, since the views of 20,000 collections would take a quarter of the heap. A view
     * comes only when it is asked for by name.
     */
    public Page select(Stream<Namespace> names, Function<Namespace, CollectionView> views) {
        String wanted = search.toLowerCase(Locale.ROOT);
        List<Ranked> matching = names.filter(name -> namespace.isEmpty()
                        ? name.toString().toLowerCase(Locale.ROOT).contains(wanted)
                        : name.toString().equals(namespace))
                .map(views)
                .filter(view -> view.holdsData() || !namespace.isEmpty())
                .map(view -> new Ranked(view.namespace(), order.rank(view)))
                .sorted(Comparator.comparingDouble(Ranked::rank).thenComparing(Ranked::namespace))
                .toList();
        return new Page(
                matching.stream()
                        .skip(offset)
                        .limit(limit)
                        .map(Ranked::namespace)
                        .map(views)
                        .toList(),
                matching.size());
    }
}
