package io.mongowatch.finding;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Unit;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a detector concludes at one moment. The summary, culprit and amounts hold no user data, so they may go to logs,
 * metrics and alerts.
 *
 * @param id derived from the kind and the subject, so it is the same on every agent and after a restart
 * @param shard empty where none applies
 * @param culprit the field, application or cause to blame, or empty
 * @param evidence in order; the first amount is the figure that an alert quotes
 */
public record Diagnosis(
        String id,
        String kind,
        Severity severity,
        @Nullable Namespace namespace,
        String shard,
        String summary,
        String culprit,
        Map<String, Evidence> evidence,
        Confirm confirm,
        String remedy,
        @Nullable Chart chart) {

    /** Starts a diagnosis. The subject is whatever tells it apart from others of its kind. */
    public static Builder of(String kind, String remedy, Severity severity, Object... subject) {
        String identity = kind
                + Stream.of(subject)
                        .map(part -> "\0" + (part instanceof Key key ? key.json() : part))
                        .collect(joining());
        return new Builder(
                UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)).toString().substring(0, 8), kind, remedy, severity);
    }

    public Diagnosis withSeverity(Severity changed) {
        return new Diagnosis(id, kind, changed, namespace, shard, summary, culprit, evidence, confirm, remedy, chart);
    }

    /** A measurement in the evidence, or NaN. */
    public double amount(String name) {
        return evidence.get(name) instanceof Evidence.Amount amount ? amount.value() : Double.NaN;
    }

    /** The name of the amount that matters most, or empty. */
    public String figure() {
        return evidence.keySet().stream()
                .filter(name -> !Double.isNaN(amount(name)))
                .findFirst()
                .orElse("");
    }

    public Diagnosis redacted() {
        Map<String, Evidence> hidden = new LinkedHashMap<>();
        evidence.forEach((name, value) -> hidden.put(name, value.redacted()));
        return new Diagnosis(
                id,
                kind,
                severity,
                namespace,
                shard,
                summary,
                culprit,
                hidden,
                Confirm.of(confirm.redactedText()),
                remedy,
                chart);
    }

    /** Collects the parts of a diagnosis. Evidence that is unknown or empty is left out. */
    public static final class Builder {
        private final String id;
        private final String kind;
        private final Severity severity;
        private final Map<String, Evidence> evidence = new LinkedHashMap<>();
        private @Nullable Namespace namespace;
        private String shard = "";
        private String summary = "";
        private String culprit = "";

        private String remedy;
        private @Nullable Chart chart;

        private Builder(String id, String kind, String remedy, Severity severity) {
            this.id = id;
            this.kind = kind;
            this.severity = severity;
            this.remedy = remedy;
        }

        public Builder in(@Nullable Namespace value) {
            namespace = value;
            return this;
        }

        public Builder on(String value) {
            shard = value;
            return this;
        }

        public Builder summary(String value) {
            summary = value;
            return this;
        }

        public Builder culprit(String value) {
            culprit = value;
            return this;
        }

        /** Replaces the detector's usual remedy with one for this cause. */
        public Builder remedy(String value) {
            remedy = value;
            return this;
        }

        public Builder chart(Chart value) {
            chart = value;
            return this;
        }

        public Builder amount(String name, double value, Unit unit) {
            return Double.isFinite(value) ? add(name, new Evidence.Amount(value, unit)) : this;
        }

        public Builder table(String name, Map<String, Double> rows, Unit unit) {
            return add(name, new Evidence.Table(new TreeMap<>(rows), unit));
        }

        public Builder text(String name, String value) {
            return add(name, new Evidence.Text(value));
        }

        public Builder flag(String name, boolean value) {
            return add(name, new Evidence.Flag(value));
        }

        public Builder key(String name, @Nullable Key value) {
            return value == null ? this : add(name, new Evidence.KeyJson(value.json()));
        }

        public Builder field(String name, String path) {
            return add(name, new Evidence.Field(path));
        }

        public Builder fields(String name, Collection<String> paths) {
            evidence.put(name, new Evidence.Fields(List.copyOf(paths)));
            return this;
        }

        private Builder add(String name, Evidence value) {
            if (!value.text().isEmpty()) {
                evidence.put(name, value);
            }
            return this;
        }

        /** Finishes with the command that confirms it. */
        public Diagnosis confirmedBy(Confirm confirm) {
            return new Diagnosis(
                    id, kind, severity, namespace, shard, summary, culprit, evidence, confirm, remedy, chart);
        }
    }
}
