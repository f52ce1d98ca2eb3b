package io.mongowatch.engine;

import static io.mongowatch.model.Severity.INFO;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Episode;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.OpenFinding;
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
        sizeBytes = finding.diagnosis().sizeBytes();
        standingMillis = context.clock().millis();
        severeMillis = standingMillis;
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
                diagnosis, diagnosis.course().paused() ? episode.quiet(peak) : episode, Alerting.UNDECIDED, null);
        return new OpenEpisode(
                context,
                spec,
                subject,
                finding,
                context.clock().millis(),
                context.clock().millis());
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
        finding = finding.withDiagnosis(kept ? diagnosis.withSeverity(finding.severity()) : diagnosis);
        if (diagnosis.course().paused()) {
            finding = finding.withEpisode(finding.episode().quiet(level));
        } else {
            finding = finding.withEpisode(finding.episode().active(level, (now - activeMillis) / 1000.0));
            activeMillis = now;
        }
        severeMillis = kept ? severeMillis : now;
        standingMillis = now;
        subject = latest;
        dropped = false;
        sizeBytes = diagnosis.sizeBytes();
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

    void triaged(Finding decided) {
        finding = decided;
        lastCause = decided.cause() == null ? lastCause : decided.cause();
    }

    /** A cause often resolves before its effect does, and the episode should still name it. */
    Finding.@Nullable Cause lastCause() {
        return lastCause;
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
