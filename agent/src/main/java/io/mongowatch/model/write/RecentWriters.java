package io.mongowatch.model.write;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.FadingSum;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Shape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Who has written each top-level field of each collection, in oplog bytes that fade. Only the oplog tells, so change
 * streams leave it empty.
 */
public final class RecentWriters {
    private static final int MAX_PLACES = 2000;
    private static final double FADE_MILLIS = 60_000;

    /** Of the bytes that fit a finding, one login must have written this much. */
    private static final double CLEAR_SHARE = 2 / 3.0;

    private final Map<Place, FadingSum> sums = new BoundedMap<>(MAX_PLACES);

    private record Place(Namespace namespace, Write.Op op, String root, Writer writer) {
        /** The operation as far as the oplog shows it. A retryable update or delete names one document. */
        Shape shape() {
            Shape.Verb verb = switch (op) {
                case INSERT -> Shape.Verb.INSERT;
                case UPDATE, REPLACE -> Shape.Verb.UPDATE;
                case DELETE -> Shape.Verb.DELETE;
            };
            return new Shape(
                    namespace,
                    verb,
                    "",
                    writer.isSingle() ? List.of("_id") : List.of(),
                    List.of(),
                    List.of(),
                    true,
                    root.isEmpty() ? List.of() : List.of(root));
        }
    }

    public void update(WriteBatch batch) {
        for (WriteGroup group : batch.summary().groups()) {
            if (group.writer().isFromOplog()) {
                Place place = new Place(group.namespace(), group.op(), group.mainRoot(), group.writer());
                sums.computeIfAbsent(place, unused -> new FadingSum(FADE_MILLIS))
                        .add(group.lastMillis(), group.oplogBytes());
            }
        }
    }

    public void clear() {
        sums.clear();
    }

    public Set<Long> logins() {
        return sums.keySet().stream().map(place -> place.writer().login()).collect(Collectors.toSet());
    }

    /**
     * The login that wrote most of what fits, if any did. Writes without a session have none, and count against the
     * others.
     */
    public Optional<Long> mainLogin(Namespace namespace, Predicate<Shape> fits, long nowMillis) {
        Map<Long, Double> byLogin = new HashMap<>();
        sums.forEach((place, sum) -> {
            if (place.namespace().equals(namespace)
                    && nowMillis - sum.lastMillis() < 2 * FADE_MILLIS
                    && fits.test(place.shape())) {
                byLogin.merge(place.writer().login(), sum.at(nowMillis), Double::sum);
            }
        });
        double total =
                byLogin.values().stream().mapToDouble(Double::doubleValue).sum();
        return byLogin.entrySet().stream()
                .filter(entry -> entry.getKey() != 0 && entry.getValue() >= CLEAR_SHARE * total)
                .map(Map.Entry::getKey)
                .findFirst();
    }
}
