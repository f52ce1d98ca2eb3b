package io.mongowatch.output.alert;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.output.EpisodeWords;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows the alerts from snapshot to snapshot, and keeps what their notifications say. On the way through Prometheus
 * each new wording is a new series, so an alert is worded again only after a tenth of its age, or when it names
 * something else.
 */
public final class Notices {
    private static final long MIN_WORDING_MILLIS = 30_000;
    private static final long MAX_WORDING_MILLIS = 900_000;
    /** Time enough for Prometheus to scrape an outcome, and for the rule to hand it on. */
    private static final long OUTCOME_MILLIS = 300_000;

    private static final int MAX_ENDED = 1000;

    private final Map<String, String> titles = new HashMap<>();
    private final Map<List<Object>, Entry> ended = new BoundedMap<>(MAX_ENDED);
    private Map<List<Object>, Entry> firing = Map.of();

    /** The labels of muted findings under which this agent has had an alert of its own. */
    private final Set<List<String>> claimed = new HashSet<>();

    private volatile List<Entry> published = List.of();

    /** An alert as it was when it was last worded. */
    public record Entry(AlertGroup group, Notice notice, long firstMillis, long wordedMillis) {
        public boolean isFiring() {
            return notice.outcome().isEmpty() && !group.presumed();
        }

        public boolean isPresumed() {
            return notice.outcome().isEmpty() && group.presumed();
        }

        boolean hasEnded() {
            return !notice.outcome().isEmpty();
        }
    }

    public Notices(List<DetectorSpec> specs) {
        specs.forEach(spec -> titles.put(spec.kind(), spec.title()));
    }

    /** Call it with every snapshot, from one thread. */
    public void follow(Snapshot snapshot) {
        long now = snapshot.monotonicMillis();
        Map<List<Object>, Entry> current = new LinkedHashMap<>();
        AlertGroup.alertsOf(snapshot)
                .forEach(group -> current.put(group.identity(), worded(group, firing.get(group.identity()), snapshot)));
        for (AlertGroup group : presumed(snapshot, current.values())) {
            current.put(group.identity(), worded(group, firing.get(group.identity()), snapshot));
        }
        firing.forEach((labels, last) -> {
            if (!current.containsKey(labels)) {
                outcome(last.group().worst(), snapshot)
                        .ifPresent(how -> ended.put(
                                labels, new Entry(last.group(), last.notice().ended(how), last.firstMillis(), now)));
            }
        });
        ended.entrySet()
                .removeIf(each -> current.containsKey(each.getKey())
                        || now - each.getValue().wordedMillis() > OUTCOME_MILLIS);
        firing = current;
        published = Stream.concat(current.values().stream(), ended.values().stream())
                .toList();
    }

    /** A muted neighbour must not keep open an alert that this agent raised for another finding. */
    private List<AlertGroup> presumed(Snapshot snapshot, Collection<Entry> raised) {
        List<AlertGroup> muted = AlertGroup.presumedOf(snapshot);
        raised.forEach(entry -> claimed.add(entry.group().labels()));
        claimed.retainAll(muted.stream().map(AlertGroup::labels).collect(Collectors.toSet()));
        return muted.stream().filter(group -> !claimed.contains(group.labels())).toList();
    }

    /** The alerts that fire, are held or are presumed, and those that have lately ended. Any thread may call it. */
    public List<Entry> all() {
        return published;
    }

    private Entry worded(AlertGroup group, @Nullable Entry last, Snapshot snapshot) {
        long now = snapshot.monotonicMillis();
        if (last != null
                && gist(last.group()).equals(gist(group))
                && now - last.wordedMillis()
                        < Math.max(MIN_WORDING_MILLIS, Math.min(MAX_WORDING_MILLIS, (now - last.firstMillis()) / 10))) {
            return new Entry(group, last.notice(), last.firstMillis(), last.wordedMillis());
        }
        String kind = group.worst().kind();
        return new Entry(
                group,
                Notice.of(group, titles.getOrDefault(kind, kind), snapshot),
                last == null ? now : last.firstMillis(),
                now);
    }

    private static List<Object> gist(AlertGroup group) {
        Diagnosis diagnosis = group.worst().diagnosis();
        return List.of(
                diagnosis.id(), diagnosis.get(EvidenceKeys.APP_NAME).orElse(""), group.causedBy(), group.isHeld());
    }

    /** Empty if another agent now answers for the finding. */
    private static Optional<String> outcome(Finding last, Snapshot snapshot) {
        return sameAs(last, snapshot.resolved())
                .map(finding -> EpisodeWords.ending(finding.episode()))
                .or(() -> sameAs(last, snapshot.muted()).map(Notices::goingOn))
                .or(() -> sameAs(last, snapshot.findings()).map(Notices::goingOn))
                .or(() -> Optional.of("The agent no longer judges it, so it may not be mended.")
                        .filter(words -> snapshot.role().watching()));
    }

    private static String goingOn(Finding finding) {
        return finding.alerting().on()
                ? "It is not mended: it goes on as a new " + finding.severity().label() + " alert."
                : "It is still listed, and no longer alerts: "
                        + finding.alerting().reason() + ".";
    }

    private static Optional<Finding> sameAs(Finding last, List<Finding> among) {
        return among.stream().filter(finding -> finding.id().equals(last.id())).findFirst();
    }
}
