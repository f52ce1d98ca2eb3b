package io.mongowatch.detect.document;

import static java.util.Objects.requireNonNullElse;

import io.mongowatch.model.FieldPaths;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Names the field that holds a document's growth, from the paths in its updates and the measured sizes of its fields. */
final class GrowingField {
    private Map<String, Double> earlier = Map.of();
    private Map<String, Double> latest = Map.of();
    private String recalled = "";
    private @Nullable String written;
    /** Whether the updates add children to {@link #written}, and do not merely replace it whole. */
    private boolean addsChildren;

    void updated(String path) {
        boolean element = FieldPaths.trailingIndex(path) >= 0;
        String container = element ? FieldPaths.parent(path) : path;
        String shared = written == null ? container : FieldPaths.common(written, container);
        addsChildren |= element || !shared.equals(container);
        written = shared;
    }

    /** Takes the name that it had before a restart, or in a look back. It stands until a measurement shows other growth. */
    void recall(String path) {
        recalled = path;
    }

    void measured(Map<String, Double> fields) {
        earlier = latest;
        latest = fields;
    }

    /** Whether the updates alone show where it grows. */
    boolean isEvident() {
        return addsChildren && !requireNonNullElse(written, "").isEmpty();
    }

    String path() {
        String streamed = requireNonNullElse(written, "");
        Optional<String> grown = latest.keySet().stream()
                .filter(field -> !earlier.isEmpty() && growth(field) > 0)
                .max(Comparator.comparingDouble(this::growth));
        String measured = grown.or(() -> Optional.of(recalled).filter(path -> !path.isEmpty()))
                .or(() -> latest.entrySet().stream()
                        .max(Map.Entry.comparingByValue())
                        .map(Map.Entry::getKey))
                .orElse("");
        if (streamed.isEmpty()
                || (grown.isPresent() && !FieldPaths.root(measured).equals(FieldPaths.root(streamed)))) {
            return measured;
        }
        return !addsChildren && FieldPaths.holds(streamed, measured) ? measured : streamed;
    }

    private double growth(String field) {
        return latest.getOrDefault(field, 0.0)
                - earlier.entrySet().stream()
                        .filter(before -> FieldPaths.root(before.getKey()).equals(FieldPaths.root(field)))
                        .mapToDouble(Map.Entry::getValue)
                        .sum();
    }
}
