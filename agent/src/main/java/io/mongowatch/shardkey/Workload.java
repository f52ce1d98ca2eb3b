package io.mongowatch.shardkey;

import io.mongowatch.finding.Evidence;
import io.mongowatch.model.operation.Shape;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * The reads, updates and deletes that a collection took while it was watched.
 *
 * @param seconds how long that was
 * @param whole false if a primary or an index changed meanwhile, so that some operations were not counted
 */
public record Workload(double seconds, List<Kind> kinds, boolean whole) {
    private static final int MAX_NAMED = 5;

    /** A shape and how often it ran. */
    record Kind(Shape shape, double operations) {}

    double operations() {
        return kinds.stream().mapToDouble(Kind::operations).sum();
    }

    private Stream<Kind> scattering(ShardKey key) {
        return kinds.stream().filter(kind -> key.scatters(kind.shape()));
    }

    double scatterShare(ShardKey key) {
        return scattering(key).mapToDouble(Kind::operations).sum() / operations();
    }

    /** The commonest shapes that would go to every shard. */
    List<String> scatteredShapes(ShardKey key, boolean redact) {
        return scattering(key)
                .sorted(Comparator.comparingDouble(Kind::operations).reversed())
                .map(kind -> redact
                        ? Evidence.Query.withoutMapKeys(kind.shape().text())
                        : kind.shape().text())
                .distinct()
                .limit(MAX_NAMED)
                .toList();
    }
}
