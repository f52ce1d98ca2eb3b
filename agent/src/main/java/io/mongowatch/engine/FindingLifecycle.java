package io.mongowatch.engine;

import static io.mongowatch.finding.Severity.INFO;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Printable;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The life cycle of findings. One opens at once, and resolves only after it has been absent while it could be seen. */
final class FindingLifecycle {
    private static final Logger LOG = LoggerFactory.getLogger(FindingLifecycle.class);
    static final int MAX_PER_KIND = 50;
    private static final int MAX_RESOLVED = 50;
    private static final long ABSENT_MILLIS = 15_000;
    private static final long DOWNGRADE_MILLIS = 60_000;
    /** Even blind, a finding is not kept for ever. Its detector goes on saying unknown. */
    private static final long UNSEEN_MILLIS = 3_600_000;

    private final Map<String, Open> open = new LinkedHashMap<>();
    private final Deque<Finding> resolved = new ArrayDeque<>();

    private record Open(Finding finding, long seenMillis, long severeMillis) {}

    void restore(EngineCheckpoint memory, long now) {
        memory.open().forEach(finding -> open.put(finding.id(), new Open(finding, now, now)));
        resolved.addAll(memory.resolved());
    }

    /** Takes all that one detector reports now. {@code visible} says whether an absent finding would have been seen. */
    void update(
            String kind, List<Diagnosis> reported, Predicate<Diagnosis> muted, Predicate<Diagnosis> visible, long now) {
        reported.stream()
                .sorted(Comparator.comparing(muted::test)
                        .thenComparing(Diagnosis::severity)
                        .thenComparing(diagnosis -> !open.containsKey(diagnosis.id())))
                .limit(MAX_PER_KIND)
                .forEach(diagnosis -> see(diagnosis, now));
        open.values().removeIf(each -> {
            long absent = now - each.seenMillis();
            boolean over = each.finding().kind().equals(kind)
                    && absent >= ABSENT_MILLIS
                    && (absent >= UNSEEN_MILLIS || visible.test(each.finding().diagnosis()));
            if (over) {
                resolve(each.finding(), now);
            }
            return over;
        });
    }

    private void see(Diagnosis diagnosis, long now) {
        Open last = open.get(diagnosis.id());
        if (last == null || diagnosis.severity().compareTo(last.finding().severity()) < 0) {
            LOG.atLevel(diagnosis.severity() == INFO ? org.slf4j.event.Level.INFO : org.slf4j.event.Level.WARN)
                    .log(
                            "Finding {} {}: {} {}: {}",
                            diagnosis.id(),
                            last == null ? "opened" : "worsened",
                            diagnosis.severity().label(),
                            diagnosis.kind(),
                            Printable.of(diagnosis.summary()));
        }
        if (last == null) {
            resolved.removeIf(finding -> finding.id().equals(diagnosis.id()));
            open.put(
                    diagnosis.id(),
                    new Open(new Finding(diagnosis, Instant.ofEpochSecond(now / 1000), null, null), now, now));
            return;
        }
        // A new severity is a new alert, so a figure that hovers at a threshold keeps the higher one.
        boolean kept = diagnosis.severity().compareTo(last.finding().severity()) > 0
                && now - last.severeMillis() < DOWNGRADE_MILLIS;
        open.put(
                diagnosis.id(),
                new Open(
                        new Finding(
                                kept ? diagnosis.withSeverity(last.finding().severity()) : diagnosis,
                                last.finding().startedAt(),
                                null,
                                null),
                        now,
                        kept ? last.severeMillis() : now));
    }

    private void resolve(Finding finding, long now) {
        LOG.info("Finding {} resolved: {}", finding.id(), finding.kind());
        resolved.addFirst(
                new Finding(finding.diagnosis(), finding.startedAt(), Instant.ofEpochSecond(now / 1000), null));
        if (resolved.size() > MAX_RESOLVED) {
            resolved.removeLast();
        }
    }

    /** Forgets findings without resolving them, because another agent now answers for them. */
    void drop(String kind) {
        open.values().removeIf(each -> each.finding().kind().equals(kind));
    }

    List<Finding> open() {
        return open.values().stream().map(Open::finding).toList();
    }

    List<Finding> resolved() {
        return List.copyOf(resolved);
    }
}
