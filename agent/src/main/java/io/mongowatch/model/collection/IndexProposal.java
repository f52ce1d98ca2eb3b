package io.mongowatch.model.collection;

import io.mongowatch.model.Namespace;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * An index to create, and what is expected of it once all of its collection's proposals are built.
 *
 * @param collation {@link Collation#INHERITED} if the collection's own will do
 * @param options the second argument of {@code createIndex} for mongosh, or empty
 * @param replaces the indexes that it would make redundant
 * @param savedRatio the seconds of the servers' time that it saves each second
 * @param upkeepRatio those that it adds to the writes
 * @param helped the one that gains most first
 */
public record IndexProposal(
        Namespace namespace,
        List<Index.Field> key,
        String name,
        Collation collation,
        String options,
        List<String> replaces,
        double sizeBytes,
        double savedRatio,
        double upkeepRatio,
        List<Helped> helped) {
    /**
     * A shape, and the documents that each of its runs examines.
     *
     * @param weight how often it runs, beside the others
     */
    public record Helped(String shapeId, String shape, double examinedBefore, double examinedAfter, double weight) {}

    /** The mean over the runs of all its shapes. */
    public double mean(ToDoubleFunction<Helped> figure) {
        return helped.stream()
                        .mapToDouble(each -> each.weight() * figure.applyAsDouble(each))
                        .sum()
                / helped.stream().mapToDouble(Helped::weight).sum();
    }
}
