package io.mongowatch.finding;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Severity;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What a detector concludes at one moment. The summary, culprit and amounts hold no user data, so they may go to logs,
 * metrics and alerts.
 *
 * @param shard empty where none applies
 * @param culprit the field, application or cause to blame, or empty
 * @param evidence by name, in the order shown
 * @param headline the name of the amount that an alert quotes, or empty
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
        String headline,
        Confirm confirm,
        String remedy,
        @Nullable Chart chart,
        Course course) {
    public static Builder of(FindingId id, Severity severity) {
        return new Builder(id, severity);
    }

    /** A piece of the evidence. It is empty if it was not known, or has been redacted. */
    public <T> Optional<T> get(EvidenceKey<T> key) {
        return key.unwrap(evidence.get(key.name()));
    }

    /** Whether it has this evidence, even if redacted. */
    public boolean has(EvidenceKey<?> key) {
        return evidence.containsKey(key.name());
    }

    /** For a finding that goes on under the id of an earlier diagnosis. */
    public Diagnosis withId(String earlier) {
        return new Diagnosis(
                earlier, kind, severity, namespace, shard, summary, culprit, evidence, headline, confirm, remedy, chart,
                course);
    }

    /** The same diagnosis with one piece of evidence set or, for an empty text, taken out. */
    public Diagnosis with(EvidenceKey<String> key, String text) {
        Map<String, Evidence> changed = new LinkedHashMap<>(evidence);
        changed.compute(key.name(), (name, before) -> text.isEmpty() ? null : key.wrap(text));
        return withFacts(culprit, changed);
    }

    public Diagnosis withRemedy(String changed) {
        return saying(culprit, evidence, confirm, changed);
    }

    public Diagnosis withFacts(String newCulprit, Map<String, Evidence> newEvidence) {
        return saying(newCulprit, newEvidence, confirm, remedy);
    }

    private Diagnosis saying(String culprit, Map<String, Evidence> evidence, Confirm confirm, String remedy) {
        return new Diagnosis(
                id, kind, severity, namespace, shard, summary, culprit, evidence, headline, confirm, remedy, chart,
                course);
    }

    private Diagnosis with(Severity severity, @Nullable Chart chart, Course course) {
        return new Diagnosis(
                id, kind, severity, namespace, shard, summary, culprit, evidence, headline, confirm, remedy, chart,
                course);
    }

    public Diagnosis withSeverity(Severity changed) {
        return with(changed, chart, course);
    }

    public Diagnosis withCourse(Course changed) {
        return with(severity, chart, changed);
    }

    /** The same diagnosis, with its onset and the times in its chart moved. */
    public Diagnosis shifted(long millis) {
        return with(
                severity,
                chart instanceof Chart.Series series ? series.shifted(millis) : chart,
                course.shifted(millis));
    }

    public Diagnosis redacted() {
        Map<String, Evidence> hidden = new LinkedHashMap<>();
        evidence.forEach((name, value) -> hidden.put(name, value.redacted()));
        return saying(culprit, hidden, Confirm.of(confirm.redactedText()), remedy);
    }

    /** An estimate of the memory that keeping it costs. */
    public int sizeBytes() {
        int texts = summary.length()
                + confirm.text().length()
                + confirm.redactedText().length()
                + evidence.values().stream()
                        .mapToInt(value -> 48 + value.text().length())
                        .sum();
        return 512
                + 2 * texts
                + (chart instanceof Chart.Series series
                        ? Point.BYTES * series.points().size()
                        : 0);
    }

    /** Collects the parts of a diagnosis. Evidence that is unknown or empty is left out. */
    public static final class Builder {
        private final FindingId id;
        private final Severity severity;
        private final Map<String, Evidence> evidence = new LinkedHashMap<>();
        private @Nullable Namespace namespace;
        private String shard = "";
        private String summary = "";
        private String culprit = "";
        private String headline = "";
        private String remedy = "";
        private @Nullable Chart chart;
        private AlertRule alerts = Course.USUAL.alerts();
        private boolean paused;
        private OptionalLong onsetMillis = OptionalLong.empty();
        private Outcome outcome = Course.USUAL.outcome();

        private Builder(FindingId id, Severity severity) {
            this.id = id;
            this.severity = severity;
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

        /** For a warning that is not about a state, or is too small to alert. */
        public Builder alerts(AlertRule value) {
            alerts = value;
            return this;
        }

        /**
         * Says that the fault rests or is over, and the finding is only still listed. That time does not count toward
         * an alert.
         */
        public Builder paused(boolean value) {
            paused = value;
            return this;
        }

        /** Says when the fault began. The time from then until it is first reported counts toward an alert. */
        public Builder since(long millis) {
            onsetMillis = OptionalLong.of(millis);
            return this;
        }

        /** For an episode that does not end as {@link Outcome#CLEARED}. */
        public Builder endsAs(Outcome value) {
            outcome = value;
            return this;
        }

        /** Adds the amount that an alert quotes. */
        public Builder headline(EvidenceKey<Double> key, double value) {
            headline = key.name();
            return with(key, value);
        }

        public <T> Builder with(EvidenceKey<T> key, @Nullable T value) {
            boolean absent = value == null
                    || value.equals("")
                    || (value instanceof List<?> list && list.isEmpty())
                    || (value instanceof Double number && !Double.isFinite(number));
            if (!absent) {
                evidence.put(key.name(), key.wrap(requireNonNull(value)));
            }
            return this;
        }

        public Builder with(EvidenceKey<Double> key, OptionalDouble value) {
            return value.isPresent() ? with(key, value.getAsDouble()) : this;
        }

        /** Finishes with the command that confirms it. */
        public Diagnosis confirmedBy(Confirm confirm) {
            return new Diagnosis(
                    id.text(),
                    id.kind(),
                    severity,
                    namespace,
                    shard,
                    summary,
                    culprit,
                    evidence,
                    headline,
                    confirm,
                    remedy,
                    chart,
                    new Course(alerts, paused, onsetMillis, outcome));
        }
    }
}
