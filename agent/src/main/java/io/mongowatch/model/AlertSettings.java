package io.mongowatch.model;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What the user has said about who is told, and when.
 *
 * @param afterSeconds how long a warning about a state must have been true, unless its detector has a time of its own
 * @param routes in the order written; of two values for one label the later wins
 */
public record AlertSettings(double afterSeconds, List<Expectation> expectations, List<Route> routes) {
    public static final AlertSettings DEFAULT = new AlertSettings(600, List.of(), List.of());

    /** Marks a series that carries the user's labels, since the shipped rules cannot know their names. */
    public static final String ROUTED = "routed";

    /** Numbers an alert that opens beside a held one with the same labels. */
    public static final String RENEWAL = "renewal";

    /**
     * The labels that scrapers commonly add to tell agents apart. The shipped rules drop them, so that two agents make
     * one alert.
     */
    public static final List<String> TARGET_LABELS =
            List.of("instance", "job", "namespace", "pod", "container", "endpoint", "service", "node");

    /** Labels for the findings in some collections. */
    public record Route(NamespacePattern pattern, Map<String, String> labels) {}

    public Map<String, String> labelsOf(@Nullable Namespace namespace) {
        Map<String, String> labels = new TreeMap<>();
        routes.stream()
                .filter(route -> NamespacePattern.covers(route.pattern(), namespace))
                .forEach(route -> labels.putAll(route.labels()));
        return labels;
    }
}
