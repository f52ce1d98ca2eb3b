package io.mongowatch.model.collection;

import static java.util.stream.Collectors.joining;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * How a query or an index compares strings. A query can use an index for strings only if the two agree.
 *
 * @param settings each value as JSON writes it
 */
public record Collation(Map<String, String> settings) {
    /** That of a query which names none, and so takes its collection's. */
    public static final Collation INHERITED = new Collation(Map.of());

    /** Byte by byte. */
    public static final Collation SIMPLE = new Collation(Map.of("locale", "\"simple\""));

    /** What the server fills in for most languages. */
    public static final Map<String, String> DEFAULTS = Map.of(
            "strength", "3",
            "caseLevel", "false",
            "caseFirst", "\"off\"",
            "numericOrdering", "false",
            "alternate", "\"non-ignorable\"",
            "maxVariable", "\"punct\"",
            "normalization", "false",
            "backwards", "false");

    public boolean agreesWith(Collation other) {
        return filledIn().equals(other.filledIn());
    }

    private Map<String, String> filledIn() {
        Map<String, String> all = new HashMap<>(DEFAULTS);
        all.putAll(settings);
        return all;
    }

    public String json() {
        return new TreeMap<>(settings)
                .entrySet().stream()
                        .map(setting -> setting.getKey() + ": " + setting.getValue())
                        .collect(joining(", ", "{", "}"));
    }
}
