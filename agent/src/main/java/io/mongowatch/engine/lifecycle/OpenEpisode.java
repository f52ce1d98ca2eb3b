package io.mongowatch.engine.lifecycle;

import static io.mongowatch.model.Severity.INFO;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.EngineContext;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Episode;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Subject;
import java.time.Instant;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** One open finding, and the times on the agent's clock that its episode is measured by. */
final class OpenEpisode {
    private static final long DOWNGRADE_MILLIS = 60_000;

    private final EngineContext context;
    private final DetectorSpec spec;
    private final long detectedMillis;
    private Subject subject;
    private Finding finding;
    private int sizeBytes;

    /** When the fault was last seen under way. */
    private long activeMillis;

    /** When it last fired or was unknown. */
    private long standingMillis;

    /** When it last fired at its present severity. */
    private long severeMillis;

    /** When it last fired, or this run began. */
    private long firedMillis;

    private boolean dropped;
    private Finding.@Nullable Cause lastCause;

    private OpenEpisode(
            EngineContext context,
            DetectorSpec spec,
            Subject subject,
            Finding finding,
            long detectedMillis,
            long activeMillis) {
        this.context = context;
        this.spec = spec;
        this.subject = subject;
        this.finding = finding;
        this.detectedMillis = detectedMillis;
        this.activeMillis = activeMillis;
        sizeBytes = sizeOf(finding);
        lastCause = finding.cause();
        standingMillis = context.clock().millis();
        severeMillis = standingMillis;
        firedMillis = standingMillis;
    }

    private static int sizeOf(Finding finding) {
        Diagnosis worst = finding.worst();
        return finding.diagnosis().sizeBytes() + (worst == null ? 0 : worst.sizeBytes());
    }

    /** An onset from before the finding's last episode ended belongs to that episode. */
    static OpenEpisode detected(
            EngineContext context,
            DetectorSpec spec,
            Subject subject,
            Diagnosis diagnosis,
            ResolvedFindings.Earlier earlier) {
        Instant now = context.wallSecond();
        Instant reported = Instant.ofEpochSecond(
                Math.min(now.toEpochMilli(), diagnosis.course().onsetMillis().orElse(Long.MAX_VALUE)) / 1000);
        Instant onset = reported.isBefore(earlier.lastSeenAt()) ? now : reported;
        Episode.Peak peak = new Episode.Peak(diagnosis.severity(), spec.sizeOf(diagnosis), now);
        Episode episode = Episode.begin(diagnosis.id(), onset, peak, earlier.secondsTowardAlert());
        Finding finding = new Finding(
                diagnosis,
                diagnosis.course().paused() ? foundAtRest(episode.quiet(peak), diagnosis) : episode,
                Alerting.UNDECIDED,
                null);
        return new OpenEpisode(
                context,
                spec,
                subject,
                finding,
                context.clock().millis(),
                context.clock().millis());
    }

    /** A job that is found only after its end, as in a backlog, lasted as long as its count and its pace say. */
    private static Episode foundAtRest(Episode episode, Diagnosis diagnosis) {
        return diagnosis
                .get(EvidenceKeys.DOCUMENT_COUNT)
                .filter(count -> diagnosis.course().outcome() == Outcome.FINISHED)
                .flatMap(count -> diagnosis
                        .get(EvidenceKeys.DOCUMENT_RATE)
                        .filter(rate -> rate > 0)
                        .map(rate -> episode.startedAt().plusSeconds(Math.round(count / rate))))
                .filter(end -> end.isBefore(episode.detectedAt()))
                .map(episode::overSince)
                .orElse(episode);
    }

    /** The time for which no agent ran is a gap and no pause: if the fault is still under way, that time counts. */
    static OpenEpisode restored(EngineContext context, DetectorSpec spec, Finding saved) {
        long ahead = context.wallAheadMillis();
        return new OpenEpisode(
                context,
                spec,
                spec.subjectOf(saved.diagnosis()),
                saved,
                saved.episode().detectedAt().toEpochMilli() - ahead,
                Math.min(context.clock().millis(), saved.episode().lastSeenAt().toEpochMilli() - ahead));
    }

    void renew(Subject latest, Diagnosis diagnosis) {
        long now = context.clock().millis();
        // A new severity is a new alert, so a figure that hovers at a threshold keeps the higher one.
        boolean kept = diagnosis.severity().compareTo(finding.severity()) > 0 && now - severeMillis < DOWNGRADE_MILLIS;
        Episode.Peak level = new Episode.Peak(diagnosis.severity(), spec.sizeOf(diagnosis), context.wallSecond());
        Diagnosis worst = WorstState.of(finding.atItsWorst(), diagnosis, spec);
        finding = finding.withDiagnosis(kept ? diagnosis.withSeverity(finding.severity()) : diagnosis)
                .withWorst(worst);
        if (diagnosis.course().paused()) {
            finding = finding.withEpisode(finding.episode().quiet(level));
        } else {
            finding = finding.withEpisode(finding.episode().active(level, (now - activeMillis) / 1000.0));
            activeMillis = now;
        }
        severeMillis = kept ? severeMillis : now;
        standingMillis = now;
        firedMillis = now;
        subject = latest;
        dropped = false;
        sizeBytes = sizeOf(finding);
    }

    /** The detector's last word says how it ended, so that is what it keeps. */
    void concluded(Diagnosis last) {
        over();
        Diagnosis whole = WorstState.filled(last, finding.atItsWorst());
        finding = finding.withDiagnosis(whole).withWorst(whole);
    }

    long unjudgedMillis() {
        return context.clock().millis() - firedMillis;
    }

    /** Notes a round in which it could not be judged. */
    void unknown() {
        standingMillis = context.clock().millis();
    }

    /** Notes a round in which it was over, and returns for how many milliseconds it has been. */
    long over() {
        Episode episode = finding.episode();
        finding = finding.withEpisode(
                episode.quiet(new Episode.Peak(INFO, OptionalDouble.empty(), context.wallSecond())));
        return context.clock().millis() - standingMillis;
    }

    /** The time before it was watched does not count toward its alert. */
    void beganAt(Instant onset) {
        finding = finding.withEpisode(finding.episode().begunAt(onset));
    }

    public void triaged(Finding decided) {
        finding = decided;
        Finding.Cause cause = decided.cause();
        if (cause != null && (lastCause == null || cause.confidence().compareTo(lastCause.confidence()) <= 0)) {
            lastCause = cause;
        }
    }

    /** As the history keeps it. A cause often resolves before its effect does, and the episode should still name it. */
    Finding recorded() {
        return finding.withCause(lastCause);
    }

    void collectionGone(Namespace namespace) {
        dropped |= namespace.equals(subject.namespace());
    }

    boolean isDropped() {
        return dropped;
    }

    boolean stoodSince(long millis) {
        return standingMillis >= millis;
    }

    Finding finding() {
        return finding;
    }

    int sizeBytes() {
        return sizeBytes;
    }

    OpenFinding view() {
        return new OpenFinding(subject, finding.diagnosis(), detectedMillis);
    }
}
