package io.mongowatch.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a reload may change.
 *
 * @param rules in the order written; the last one that applies wins
 *
 */
public record Tuning(
        List<NamespacePattern> include,
        List<NamespacePattern> exclude,
        List<Rule> rules,
        List<Mute> mutes,
        AlertSettings alerts,
        Allowance allowance,
        FeedSettings feed) {
    public static final Tuning DEFAULT = new Tuning(
            List.of(), List.of(), List.of(), List.of(), AlertSettings.DEFAULT, Allowance.DEFAULT, FeedSettings.DEFAULT);
    public static final String ENABLED = "enabled";

    /** The name of a rule whose value is a place in {@link #SEVERITIES}. */
    public static final String SEVERITY = "severity";

    public static final List<String> SEVERITIES =
            Stream.of(Severity.values()).map(Severity::label).toList();

    public static final String ALERTS_AFTER = "alerts.after";

    /** One detector setting, for the namespaces that match or, without a pattern, for all. */
    public record Rule(@Nullable NamespacePattern pattern, String kind, String name, double value) {}

    /** Hides the findings that match every part given, until a time or until they get worse. */
    public record Mute(
            String id,
            String kind,
            @Nullable NamespacePattern pattern,
            Instant until,
            boolean untilWorse,
            String reason) {
        /** The same in every run of the agent, for as long as the mute is not edited. */
        public String identity() {
            return UUID.nameUUIDFromBytes(String.join("\0", id, kind, pattern == null ? "" : pattern.text(), reason)
                            .getBytes(UTF_8))
                    .toString();
        }

        boolean hides(String findingId, String findingKind, @Nullable Namespace namespace, Instant now) {
            return now.isBefore(until)
                    && (id.isEmpty() || id.equals(findingId))
                    && (kind.isEmpty() || kind.equals(findingKind))
                    && NamespacePattern.covers(pattern, namespace);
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

    /** The same settings, with a detector on for one more collection or, without one, for all. */
    public Tuning enabling(String kind, @Nullable Namespace namespace) {
        NamespacePattern pattern = namespace == null ? null : new NamespacePattern(namespace.toString());
        List<Rule> more = Stream.concat(rules.stream(), Stream.of(new Rule(pattern, kind, ENABLED, 1)))
                .toList();
        return new Tuning(include, exclude, more, mutes, alerts, allowance, feed);
    }

    public List<Mute> mutesOf(String id, String kind, @Nullable Namespace namespace, Instant now) {
        return mutes.stream()
                .filter(mute -> mute.hides(id, kind, namespace, now))
                .toList();
    }

    /** The severity that the user has set for a detector's findings, if any. */
    public Optional<Severity> severity(String kind, @Nullable Namespace namespace) {
        int place = (int) lookUp(kind, SEVERITY, namespace, -1);
        return place < 0
                ? Optional.empty()
                : Optional.of(List.of(Severity.values()).get(place));
    }

    public double alertsAfterSeconds(String kind, @Nullable Namespace namespace) {
        return lookUp(kind, ALERTS_AFTER, namespace, alerts.afterSeconds());
    }

    public double queriesPerSecond() {
        return allowance.queriesPerSecond();
    }

    public Tuning with(Allowance changed) {
        return new Tuning(include, exclude, rules, mutes, alerts, changed, feed);
    }

    private double lookUp(String kind, String name, @Nullable Namespace namespace, double fallback) {
        double value = fallback;
        for (Rule rule : rules) {
            if (rule.kind().equals(kind)
                    && rule.name().equals(name)
                    && NamespacePattern.covers(rule.pattern(), namespace)) {
                value = rule.value();
            }
        }
        return value;
    }
}
