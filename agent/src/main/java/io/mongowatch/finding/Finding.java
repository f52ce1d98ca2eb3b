package io.mongowatch.finding;

import io.mongowatch.model.Labelled;
import io.mongowatch.model.Severity;
import java.time.Instant;
import java.util.OptionalDouble;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A diagnosis with its episode, its alert, and what caused it.
 *
 * @param diagnosis the latest while it is open, and the worst once it has ended
 * @param worst what it will keep when it ends; null if that is the diagnosis itself
 */
public record Finding(
        Diagnosis diagnosis,
        Episode episode,
        Alerting alerting,
        @Nullable Cause cause,
        @Nullable Diagnosis worst) {
    /**
     * Another firing finding that explains this one.
     *
     * @param episodeId which of that finding's episodes; empty if the history did not keep it
     */
    public record Cause(String id, String kind, Confidence confidence, String basis, String episodeId) {
        public Cause(String id, String kind, Confidence confidence, String basis) {
            this(id, kind, confidence, basis, "");
        }

        public Cause inEpisode(String episode) {
            return new Cause(id, kind, confidence, basis, episode);
        }
    }

    /** One that is at its worst now. */
    public Finding(Diagnosis diagnosis, Episode episode, Alerting alerting, @Nullable Cause cause) {
        this(diagnosis, episode, alerting, cause, null);
    }

    /** How sure a link between findings is. */
    public enum Confidence implements Labelled {
        LIKELY,
        POSSIBLE
    }

    /** A finding of which no more is known than when it opened. */
    public static Finding opened(Diagnosis diagnosis, Instant at) {
        Episode.Peak peak = new Episode.Peak(diagnosis.severity(), OptionalDouble.empty(), at);
        return new Finding(diagnosis, Episode.begin(diagnosis.id(), at, peak, 0), Alerting.UNDECIDED, null);
    }

    public String id() {
        return diagnosis.id();
    }

    public String kind() {
        return diagnosis.kind();
    }

    public Severity severity() {
        return diagnosis.severity();
    }

    /** The detector's sentence, and how it compares with what is usual. */
    public String summary() {
        return alerting.remark().isEmpty() ? diagnosis.summary() : diagnosis.summary() + " " + alerting.remark();
    }

    public Instant startedAt() {
        return episode.startedAt();
    }

    public @Nullable Instant resolvedAt() {
        Episode.End end = episode.end();
        return end == null ? null : end.resolvedAt();
    }

    public Finding withDiagnosis(Diagnosis changed) {
        return new Finding(changed, episode, alerting, cause, worst);
    }

    public Finding withEpisode(Episode changed) {
        return new Finding(diagnosis, changed, alerting, cause, worst);
    }

    public Finding withAlerting(Alerting changed) {
        return new Finding(diagnosis, episode, changed, cause, worst);
    }

    public Finding withCause(@Nullable Cause changed) {
        return new Finding(diagnosis, episode, alerting, changed, worst);
    }

    public Finding withWorst(Diagnosis changed) {
        return new Finding(diagnosis, episode, alerting, cause, changed.equals(diagnosis) ? null : changed);
    }

    public Diagnosis atItsWorst() {
        return worst == null ? diagnosis : worst;
    }

    /** Changes all that it says, as to redact it. */
    public Finding reworded(UnaryOperator<Diagnosis> change) {
        return new Finding(
                change.apply(diagnosis), episode, alerting, cause, worst == null ? null : change.apply(worst));
    }

    public Finding ended(Outcome outcome, Instant now) {
        return new Finding(
                atItsWorst().withCourse(diagnosis.course()),
                episode.ended(outcome, now),
                alerting.off("it has ended"),
                cause);
    }

    /** Whether a habit or an expectation can keep it from alerting. A deadline, or harm to users, is never routine. */
    public boolean isExcusable() {
        return severity() != Severity.CRITICAL || diagnosis.course().alerts().isForEvents();
    }
}
