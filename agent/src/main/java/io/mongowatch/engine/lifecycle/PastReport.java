package io.mongowatch.engine.lifecycle;

import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.Minutes;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What a look back has found. Its times are on the wall clock.
 *
 * @param since the start that was asked for
 * @param reached by stream, where its replay began, which is later if the oplog no longer held the start
 * @param oplog whether the oplog was read, and not change streams
 * @param episodes oldest first; those without an end were still going on
 * @param notes what was missed, in sentences
 */
public record PastReport(
        Instant since,
        Instant until,
        Map<String, Instant> reached,
        boolean oplog,
        long writes,
        List<Finding> episodes,
        List<String> notes) {
    /** The watch and a replay date one moment a little differently. */
    private static final Duration SLACK = Duration.ofSeconds(5);

    /** From when on every stream was replayed. */
    public Instant reachedByAll() {
        return reached.values().stream().max(Comparator.naturalOrder()).orElse(until);
    }

    public static boolean isGoingOn(Finding finding) {
        return finding.episode().end() == null && finding.episode().quietSince() == null;
    }

    /** Its episodes, all with an end and without an alert, except those that the watch has as one of these findings. */
    public List<Finding> apartFrom(List<Finding> watched) {
        Map<String, String> twins = new HashMap<>();
        for (Finding finding : episodes) {
            watched.stream()
                    .filter(live -> areOne(finding, live))
                    .forEach(live ->
                            twins.put(finding.episode().id(), live.episode().id()));
        }
        return episodes.stream()
                .filter(finding -> !twins.containsKey(finding.episode().id()))
                .map(finding -> finding.episode().end() != null
                        ? finding
                        : finding.ended(
                                isGoingOn(finding)
                                        ? Outcome.LOST_SIGHT
                                        : finding.diagnosis().course().outcome(),
                                until))
                .map(finding -> withCauseAmong(finding, twins).withAlerting(Alerting.LOOKED_BACK))
                .toList();
    }

    /** A look back overlaps the watch at both ends, and a feed that catches up reads the same writes. */
    private boolean areOne(Finding past, Finding live) {
        if (!past.id().equals(live.id())) {
            return false;
        }
        if (isGoingOn(past) && live.episode().end() == null) {
            return true;
        }
        return past.startedAt().isBefore(activeUntil(live).plus(SLACK))
                && live.startedAt().isBefore(activeUntil(past).plus(SLACK));
    }

    private Instant activeUntil(Finding finding) {
        return isGoingOn(finding) ? until : finding.episode().lastSeenAt();
    }

    private static Finding withCauseAmong(Finding finding, Map<String, String> twins) {
        Finding.Cause cause = finding.cause();
        return cause == null
                ? finding
                : finding.withCause(cause.inEpisode(twins.getOrDefault(cause.episodeId(), cause.episodeId())));
    }

    /** An open finding, with its onset moved back if it was already going on. */
    public Finding joined(Finding open) {
        return episodes.stream()
                .filter(finding -> isGoingOn(finding) && finding.id().equals(open.id()))
                .findFirst()
                .map(earlier -> open.withEpisode(open.episode().begunAt(earlier.startedAt())))
                .orElse(open);
    }

    /** Its episodes and the open findings together, newest first. */
    public List<Finding> together(List<Finding> open) {
        return Stream.concat(apartFrom(open).stream(), open.stream().map(this::joined))
                .sorted(Comparator.comparing(Finding::startedAt).reversed())
                .toList();
    }

    public String summary() {
        Instant from = reachedByAll();
        return "Looked back "
                + SECONDS.format((double) Duration.between(from, until).toSeconds()) + ", to " + Minutes.format(from)
                + (from.isAfter(since) ? ", which is as far as the oplog reaches" : "") + ": "
                + COUNT.format((double) writes)
                + " writes, read from " + (oplog ? "the oplog." : "change streams.");
    }
}
