package io.mongowatch.ledger.document;

import static io.mongowatch.model.DocumentId.ROOT;
import static java.util.Objects.requireNonNullElse;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Names the field that holds a document's growth, from the paths in its updates and the measured sizes of its fields. A
 * document can itself be a map, whose top-level names are user data. Its paths are then given beneath
 * {@link DocumentId#ROOT}, of which nothing may be said outside the evidence.
 */
public final class GrowingField {
    private Map<String, Double> earlier = Map.of();
    private Map<String, Double> latest = Map.of();
    private String recalled = "";
    private @Nullable String written;
    /** What holds all the arrays whose elements were written. */
    private @Nullable String appended;

    private boolean map;
    /** Whether the updates add children to {@link #written}, and do not merely replace it whole. */
    private boolean addsChildren;

    void updated(String path) {
        boolean element = FieldPaths.trailingIndex(path) >= 0;
        String container = element ? FieldPaths.parent(path) : path;
        String shared = written == null ? container : FieldPaths.common(written, container);
        addsChildren |= element || !shared.equals(container);
        written = shared;
        if (element) {
            appended = appended == null ? container : FieldPaths.common(appended, container);
        }
    }

    /** Takes the path known before a restart, or from a look back. It stands until another is measured to grow. */
    public void recall(String path) {
        map |= FieldPaths.holds(ROOT, path);
        recalled = withoutRoot(path);
    }

    void measured(Map<String, Double> fields) {
        map |= fields.keySet().stream().anyMatch(path -> FieldPaths.holds(ROOT, path));
        earlier = latest;
        latest = fields.entrySet().stream()
                .collect(Collectors.toMap(field -> withoutRoot(field.getKey()), Map.Entry::getValue, Math::max));
    }

    private static String withoutRoot(String path) {
        return FieldPaths.holds(ROOT, path) ? path.substring(Math.min(path.length(), ROOT.length() + 1)) : path;
    }

    private static String beneathRoot(String path) {
        return path.isEmpty() ? ROOT : ROOT + "." + path;
    }

    /** The largest field when they were last measured, or empty. */
    public String largest() {
        return map ? beneathRoot(largestMeasured()) : largestMeasured();
    }

    /** The top-level names of the largest fields when they were last measured. */
    public Set<String> roots() {
        return latest.keySet().stream().map(FieldPaths::root).collect(Collectors.toSet());
    }

    private String largestMeasured() {
        return latest.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse("");
    }

    /** Whether the updates alone show where it grows. */
    boolean isEvident() {
        return addsChildren && !requireNonNullElse(written, "").isEmpty();
    }

    /** Where it grows, or empty. */
    public String path() {
        return map ? beneathRoot("".equals(written) ? "" : growing()) : growing();
    }

    private String growing() {
        String streamed = requireNonNullElse(written, "");
        Optional<String> grown = latest.keySet().stream()
                .filter(field -> !earlier.isEmpty() && growth(field) > 0)
                .max(Comparator.comparingDouble(this::growth));
        String measured = grown.or(() -> Optional.of(recalled).filter(path -> !path.isEmpty()))
                .orElseGet(this::largestMeasured);
        // Other writes, such as to a counter beside the array, widen what the updates have in common.
        if (appended != null && FieldPaths.holds(appended, measured) && !appended.isEmpty()) {
            return appended;
        }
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
