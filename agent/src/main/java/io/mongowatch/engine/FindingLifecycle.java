package io.mongowatch.engine;

import static io.mongowatch.finding.Severity.CRITICAL;
import static io.mongowatch.finding.Severity.INFO;
import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Subject;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The life cycle of findings. One opens at once. It resolves when it has been over for 15 seconds without a break, and
 * stays open for as long as that is not known. No finding is pushed out by another, since that would end its alert.
 */
final class FindingLifecycle {
    /** For each kind and severity, and once more for the muted ones of a kind. */
    static final int MAX_PER_CLASS = 50;

    private static final Logger LOG = LoggerFactory.getLogger(FindingLifecycle.class);
    private static final int MAX_RESOLVED = 50;
    private static final long MAX_BYTES = 4 * MIB;
    private static final long MAX_BYTES_WITH_CRITICAL = 6 * MIB;
    private static final long OVER_MILLIS = 15_000;
    private static final long DOWNGRADE_MILLIS = 60_000;

    private final Map<String, Open> open = new LinkedHashMap<>();
    private final Deque<Finding> resolved = new ArrayDeque<>();
    private long bytes;

    private static final class Open {
        final long startedMillis;
        Subject subject;
        Finding finding;
        int sizeBytes;
        /** When it last fired or was unknown. */
        long standingMillis;
        /** When it last fired at its present severity. */
        long severeMillis;

        boolean dropped;

        Open(Subject subject, Finding finding, long startedMillis, long now) {
            this.subject = subject;
            this.finding = finding;
            this.startedMillis = startedMillis;
            standingMillis = now;
            severeMillis = now;
        }

        OpenFinding view() {
            return new OpenFinding(subject, finding.diagnosis(), startedMillis);
        }
    }

    void restoreOpen(Subject subject, Finding finding, long startedMillis, long now) {
        Open restored = new Open(subject, finding, startedMillis, now);
        open.put(finding.id(), restored);
        weigh(restored);
    }

    void restoreResolved(Finding finding) {
        resolved.add(finding);
    }

    /** Opens or renews a finding. Returns false if it is new and there is no room for it. */
    boolean see(Subject subject, Diagnosis diagnosis, Predicate<Diagnosis> muted, long now, Instant wallTime) {
        Open known = open.get(diagnosis.id());
        if (known == null) {
            if (!hasRoomFor(diagnosis, muted)) {
                return false;
            }
            log(diagnosis, "opened");
            resolved.removeIf(finding -> finding.id().equals(diagnosis.id()));
            restoreOpen(
                    subject, new Finding(diagnosis, wallTime.truncatedTo(ChronoUnit.SECONDS), null, null), now, now);
            return true;
        }
        int milder = diagnosis.severity().compareTo(known.finding.severity());
        if (milder < 0) {
            log(diagnosis, "worsened");
        }
        // A new severity is a new alert, so a figure that hovers at a threshold keeps the higher one.
        boolean kept = milder > 0 && now - known.severeMillis < DOWNGRADE_MILLIS;
        known.finding = new Finding(
                kept ? diagnosis.withSeverity(known.finding.severity()) : diagnosis,
                known.finding.startedAt(),
                null,
                null);
        known.severeMillis = kept ? known.severeMillis : now;
        known.standingMillis = now;
        known.subject = subject;
        known.dropped = false;
        weigh(known);
        return true;
    }

    private void weigh(Open entry) {
        bytes -= entry.sizeBytes;
        entry.sizeBytes = entry.finding.diagnosis().sizeBytes();
        bytes += entry.sizeBytes;
    }

    private boolean hasRoomFor(Diagnosis diagnosis, Predicate<Diagnosis> muted) {
        boolean isMuted = muted.test(diagnosis);
        long alike = ofKind(diagnosis.kind())
                .map(each -> each.finding.diagnosis())
                .filter(other -> muted.test(other) == isMuted && (isMuted || other.severity() == diagnosis.severity()))
                .count();
        return alike < MAX_PER_CLASS
                && bytes < (diagnosis.severity() == CRITICAL && !isMuted ? MAX_BYTES_WITH_CRITICAL : MAX_BYTES);
    }

    private static void log(Diagnosis diagnosis, String event) {
        LOG.atLevel(diagnosis.severity() == INFO ? org.slf4j.event.Level.INFO : org.slf4j.event.Level.WARN)
                .log(
                        "Finding {} {}: {} {}: {}",
                        diagnosis.id(),
                        event,
                        diagnosis.severity().label(),
                        diagnosis.kind(),
                        Printable.of(diagnosis.summary()));
    }

    /** Goes through the findings of one kind that did not fire just now, and resolves those that have been over for long enough. */
    void age(String kind, Predicate<OpenFinding> isOver, long now, Instant wallTime) {
        for (Open each : ofKind(kind).filter(each -> each.standingMillis < now).toList()) {
            if (!each.dropped && !isOver.test(each.view())) {
                each.standingMillis = now;
            } else if (now - each.standingMillis >= OVER_MILLIS) {
                resolve(each, wallTime);
            }
        }
    }

    private void resolve(Open entry, Instant wallTime) {
        Finding finding = entry.finding;
        LOG.info("Finding {} resolved: {}", finding.id(), finding.kind());
        forget(entry);
        resolved.addFirst(
                new Finding(finding.diagnosis(), finding.startedAt(), wallTime.truncatedTo(ChronoUnit.SECONDS), null));
        if (resolved.size() > MAX_RESOLVED) {
            resolved.removeLast();
        }
    }

    private void forget(Open entry) {
        open.remove(entry.finding.id());
        bytes -= entry.sizeBytes;
    }

    /** The findings in a dropped collection are over, even if another collection takes its name. */
    void collectionGone(Namespace namespace) {
        open.values().stream()
                .filter(each -> namespace.equals(each.subject.namespace()))
                .forEach(each -> each.dropped = true);
    }

    /** Forgets findings without resolving them, because another agent now answers for them or their detector is off. */
    void drop(String kind) {
        ofKind(kind).toList().forEach(this::forget);
    }

    /** By id, those whose subjects still exist. */
    Map<String, OpenFinding> openOfKind(String kind) {
        Map<String, OpenFinding> found = new LinkedHashMap<>();
        ofKind(kind).filter(each -> !each.dropped).forEach(each -> found.put(each.finding.id(), each.view()));
        return found;
    }

    private Stream<Open> ofKind(String kind) {
        return open.values().stream().filter(each -> each.finding.kind().equals(kind));
    }

    List<Finding> open() {
        return open.values().stream().map(each -> each.finding).toList();
    }

    List<Finding> resolved() {
        return List.copyOf(resolved);
    }
}
