package io.mongowatch.model;

import static java.time.Duration.ofMinutes;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a reload may change.
 *
 * @param rules in the order written; the last one that applies wins
 * @param sampleAbove writes per second on one stream above which the server samples; zero turns sampling off
 */
public record Tuning(
        List<NamespacePattern> include,
        List<NamespacePattern> exclude,
        List<Rule> rules,
        List<Mute> mutes,
        double queriesPerSecond,
        boolean mergedStream,
        double sampleAbove,
        Duration maxLag) {
    public static final Tuning DEFAULT =
            new Tuning(List.of(), List.of(), List.of(), List.of(), 50, false, 5000, ofMinutes(10));
    public static final String ENABLED = "enabled";

    /** One detector setting, for the namespaces that match or, without a pattern, for all. */
    public record Rule(@Nullable NamespacePattern pattern, String kind, String name, double value) {}

    /** Hides the findings that match every part given. */
    public record Mute(String id, String kind, @Nullable NamespacePattern pattern, Instant until) {
        boolean hides(String findingId, String findingKind, @Nullable Namespace namespace, Instant now) {
            return now.isBefore(until)
                    && (id.isEmpty() || id.equals(findingId))
                    && (kind.isEmpty() || kind.equals(findingKind))
                    && covers(pattern, namespace);
        }
    }

    public boolean watches(Namespace namespace) {
        return !namespace.isInternal()
                && (include.isEmpty() || include.stream().anyMatch(pattern -> pattern.matches(namespace)))
                && exclude.stream().noneMatch(pattern -> pattern.matches(namespace));
    }

    /** Whether a detector looks at the same collections under both settings. */
    public boolean coversSameAs(Tuning other, String kind) {
        return include.equals(other.include)
                && exclude.equals(other.exclude)
                && switches(kind).equals(other.switches(kind));
    }

    public List<Rule> rulesOf(String kind) {
        return rules.stream().filter(rule -> rule.kind().equals(kind)).toList();
    }

    private List<Rule> switches(String kind) {
        return rulesOf(kind).stream()
                .filter(rule -> rule.name().equals(ENABLED))
                .toList();
    }

    public double threshold(String kind, Threshold threshold, @Nullable Namespace namespace) {
        return lookUp(kind, threshold.name(), namespace, threshold.defaultValue());
    }

    public boolean enabled(String kind, @Nullable Namespace namespace) {
        return lookUp(kind, ENABLED, namespace, 1) != 0;
    }

    /** Whether the detector is on for any namespace at all. */
    public boolean enabledAnywhere(String kind) {
        return enabled(kind, null)
                || rules.stream()
                        .anyMatch(
                                rule -> rule.kind().equals(kind) && rule.name().equals(ENABLED) && rule.value() != 0);
    }

    public boolean mutes(String id, String kind, @Nullable Namespace namespace, Instant now) {
        return mutes.stream().anyMatch(mute -> mute.hides(id, kind, namespace, now));
    }

    public Tuning withBudget(double perSecond) {
        return new Tuning(include, exclude, rules, mutes, perSecond, mergedStream, sampleAbove, maxLag);
    }

    private double lookUp(String kind, String name, @Nullable Namespace namespace, double fallback) {
        double value = fallback;
        for (Rule rule : rules) {
            if (rule.kind().equals(kind) && rule.name().equals(name) && covers(rule.pattern(), namespace)) {
                value = rule.value();
            }
        }
        return value;
    }

    private static boolean covers(@Nullable NamespacePattern pattern, @Nullable Namespace namespace) {
        return pattern == null || (namespace != null && pattern.matches(namespace));
    }
}
