package io.mongowatch.history.format;

import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.collection.TrackedDocument;
import java.util.List;
import java.util.function.Function;

/** A followed document and its sizes. */
public record StoredDocument(String namespace, String key, String shard, String field, List<Size> sizes) {
    /** A size at a time in milliseconds since 1970. */
    record Size(long at, double bytes) {}

    public static StoredDocument of(TrackedDocument document) {
        List<Size> sizes = document.sizes().stream()
                .map(point -> new Size(point.atMillis(), point.value()))
                .toList();
        return new StoredDocument(
                document.namespace().toString(), document.key().json(), document.shard(), document.field(), sizes);
    }

    public TrackedDocument toDocument(Function<String, Key> keys) {
        List<Point> points =
                sizes.stream().map(size -> new Point(size.at(), size.bytes())).toList();
        return new TrackedDocument(Namespace.parse(namespace), keys.apply(key), shard, field, points, 0);
    }
}
