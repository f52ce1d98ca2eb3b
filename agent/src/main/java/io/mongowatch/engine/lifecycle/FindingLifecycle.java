package io.mongowatch.engine.lifecycle;

import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.EngineContext;
import io.mongowatch.engine.run.Room;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Subject;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The life cycle of findings. One opens at once. It resolves when it has been over for 15 seconds without a break, and
 * stays open for as long as that is not known. No finding is pushed out by another, since that would end its alert.
 */
public final class FindingLifecycle {
    private static final Logger LOG = LoggerFactory.getLogger(FindingLifecycle.class);
    /** The parts of the findings' memory that only a critical one may take, and only a collection's first. */
    private static final double KEPT_FOR_CRITICAL = 1.0 / 3;

    private static final double KEPT_FOR_FIRSTS = 1.0 / 6;
    private static final long OVER_MILLIS = 15_000;
    private static final long MAX_UNJUDGED_MILLIS = Duration.ofDays(7).toMillis();

    private final EngineContext context;
    private final Consumer<Finding> onEnd;
    private final Map<String, OpenEpisode> open = new LinkedHashMap<>();
    private final ResolvedFindings resolved = new ResolvedFindings();
    private long bytes;

    public FindingLifecycle(EngineContext context, Consumer<Finding> onEnd) {
        this.context = context;
        this.onEnd = onEnd;
    }

    public void restoreOpen(DetectorSpec spec, Finding finding) {
        add(OpenEpisode.restored(context, spec, finding));
    }

    public void restoreResolved(Finding finding) {
        resolved.restore(finding);
    }

    private void add(OpenEpisode episode) {
        open.put(episode.finding().id(), episode);
        bytes += episode.sizeBytes();
    }

    /** Opens or renews a finding. Returns false if it is new and there is no room for it. */
    public boolean see(DetectorSpec spec, Subject subject, Diagnosis reported) {
        OpenEpisode known = open.get(reported.id());
        Diagnosis diagnosis = reported.withSeverity(
                severityOf(reported, known != null && known.finding().alerting().harmful()));
        if (known == null) {
            if (!hasRoomFor(diagnosis)) {
                context.inventory().memory().noteDropped(MemoryBudget.Share.FINDINGS);
                return false;
            }
            log(diagnosis, "opened");
            double after = context.tuning().alertsAfterSeconds(diagnosis.kind(), diagnosis.namespace());
            add(OpenEpisode.detected(
                    context, spec, subject, diagnosis, resolved.reopen(diagnosis.id(), context.wallTime(), after)));
            return true;
        }
        if (diagnosis.severity().compareTo(known.finding().severity()) < 0) {
            log(diagnosis, "worsened");
        }
        bytes -= known.sizeBytes();
        known.renew(subject, diagnosis);
        bytes += known.sizeBytes();
        return true;
    }

    /** The user's choice, or else the detector's. What has done harm is more than context. */
    private Severity severityOf(Diagnosis diagnosis, boolean harmful) {
        return context.tuning()
                .severity(diagnosis.kind(), diagnosis.namespace())
                .orElse(harmful && diagnosis.severity() == INFO ? WARNING : diagnosis.severity());
    }

    /**
     * {@link Room} limits their number. Of the bytes, some are kept for critical findings and for a collection's first.
     */
    private boolean hasRoomFor(Diagnosis diagnosis) {
        boolean critical = diagnosis.severity() == CRITICAL && !context.isMuted(diagnosis);
        boolean first = ofKind(diagnosis.kind())
                .map(each -> each.finding().diagnosis())
                .noneMatch(other -> other.severity() == diagnosis.severity()
                        && Room.placeOf(other).equals(Room.placeOf(diagnosis)));
        double usable = 1 - (critical ? 0 : KEPT_FOR_CRITICAL) - (first ? 0 : KEPT_FOR_FIRSTS);
        return bytes < usable * context.inventory().memory().bytes(MemoryBudget.Share.FINDINGS);
    }

    private void log(Diagnosis diagnosis, String event) {
        context.log(LOG)
                .atLevel(diagnosis.severity() == INFO ? org.slf4j.event.Level.INFO : org.slf4j.event.Level.WARN)
                .log(
                        "Finding {} {}: {} {}: {}",
                        diagnosis.id(),
                        event,
                        diagnosis.severity().label(),
                        diagnosis.kind(),
                        Printable.of(diagnosis.summary()));
    }

    /** Keeps what was decided about an open finding's alert and cause. */
    public void triaged(Finding finding) {
        OpenEpisode episode = requireNonNull(open.get(finding.id()));
        if (finding.alerting().on() && !episode.finding().alerting().on()) {
            context.log(LOG)
                    .warn(
                            "Finding {} is alerting: {}",
                            finding.id(),
                            finding.alerting().reason());
        }
        episode.triaged(finding);
    }

    /**
     * Goes through the findings of one kind that did not fire in this round, and resolves those that have been over for
     * long enough.
     *
     * @param ending how a finding has ended, or empty if it is not known to have
     */
    public void age(String kind, Function<OpenFinding, Optional<Outcome>> ending, long roundMillis) {
        for (OpenEpisode each :
                ofKind(kind).filter(each -> !each.stoodSince(roundMillis)).toList()) {
            Optional<Outcome> outcome =
                    each.isDropped() ? Optional.of(Outcome.SUBJECT_GONE) : ending.apply(each.view());
            if (outcome.isEmpty()) {
                each.unknown();
            } else if (each.over() >= OVER_MILLIS) {
                resolve(each, outcome.get());
            }
        }
    }

    /** Resolves an open finding at once, with its detector's last word on it. */
    public void conclude(Diagnosis last) {
        OpenEpisode episode = open.get(last.id());
        if (episode != null) {
            episode.concluded(last);
            resolve(episode, last.course().outcome());
        }
    }

    private void resolve(OpenEpisode episode, Outcome outcome) {
        Finding last = episode.finding();
        context.log(LOG).info("Finding {} resolved: {}, {}", last.id(), last.kind(), outcome.label());
        resolved.add(end(episode, outcome));
    }

    private Finding end(OpenEpisode episode, Outcome outcome) {
        open.remove(episode.finding().id());
        bytes -= episode.sizeBytes();
        Finding ended = episode.recorded().ended(outcome, context.wallSecond());
        onEnd.accept(ended);
        return ended;
    }

    /** Moves the onset of an open finding back to that of the same finding in a replay. */
    public void beganEarlier(Finding past) {
        OpenEpisode episode = open.get(past.id());
        if (episode != null) {
            episode.beganAt(past.startedAt());
        }
    }

    /** The findings in a dropped collection are over, even if another collection takes its name. */
    public void collectionGone(Namespace namespace) {
        // A collection that the settings now exclude is reported as gone too.
        if (context.tuning().watches(namespace)) {
            open.values().forEach(each -> each.collectionGone(namespace));
        }
    }

    /**
     * Ends episodes without resolving their findings, because another agent now answers for them or their detector is
     * off.
     */
    public void drop(String kind) {
        ofKind(kind).toList().forEach(each -> end(each, Outcome.LOST_SIGHT));
    }

    /** Those of a kind that are open only because the pager has an alert for them. */
    public List<Finding> keptForAlerts(String kind) {
        return ofKind(kind)
                .map(OpenEpisode::finding)
                .filter(context::isKeptForAlert)
                .toList();
    }

    public boolean hasAlert(String id) {
        OpenEpisode episode = open.get(id);
        return episode != null && episode.finding().alerting().hasAlert();
    }

    /** Whether an alert waits for this finding's end. One that can no longer be judged does not wait for ever. */
    public boolean awaitsEnd(String id) {
        return hasAlert(id) && requireNonNull(open.get(id)).unjudgedMillis() < MAX_UNJUDGED_MILLIS;
    }

    /** By id, those whose subjects still exist. */
    public Map<String, OpenFinding> openOfKind(String kind) {
        Map<String, OpenFinding> found = new LinkedHashMap<>();
        ofKind(kind)
                .filter(each -> !each.isDropped())
                .forEach(each -> found.put(each.finding().id(), each.view()));
        return found;
    }

    private Stream<OpenEpisode> ofKind(String kind) {
        return open.values().stream().filter(each -> each.finding().kind().equals(kind));
    }

    public List<Finding> open() {
        return open.values().stream().map(OpenEpisode::finding).toList();
    }

    /** The open ones as they are to be saved. */
    public List<Finding> recorded() {
        return open.values().stream().map(OpenEpisode::recorded).toList();
    }

    public List<Finding> resolved() {
        return resolved.newestFirst();
    }
}
