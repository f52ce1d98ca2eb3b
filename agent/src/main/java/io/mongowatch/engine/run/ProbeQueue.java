package io.mongowatch.engine.run;

import io.mongowatch.finding.Doubt;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Obstacle;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.Subject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * One detector's probes. Each is under way once at a time. One that fails waits twice as long each time, and a few
 * failures of one kind in one collection hold back the rest of that kind there.
 */
final class ProbeQueue {
    private static final int MAX_UNDER_WAY = 8;
    private static final int MAX_FAILED = 64;
    private static final int MAX_HELD_BACK = 256;
    private static final int FAILURES_TO_HOLD_BACK = 4;
    private static final long FIRST_WAIT_MILLIS = 2000;
    private static final long MAX_WAIT_MILLIS = 120_000;
    /** Longer than all the time limits of a probe together. */
    private static final long LOST_MILLIS = 60_000;
    /** A failure counts for as long as the detector keeps asking. */
    private static final long WANTED_MILLIS = 10_000;

    private final Consumer<Probe> send;
    private final Map<Probe, Sent> underWay = new HashMap<>();
    private final Map<Probe, Failure> failed = new BoundedMap<>(MAX_FAILED);

    private final Map<Subject, HeldBack> heldBack = new BoundedMap<>(MAX_HELD_BACK);

    private record Sent(long atMillis, boolean needed) {}

    private record HeldBack(String reason, Obstacle obstacle, long wantedMillis) {}

    private static final class Failure {
        String reason = "";
        Obstacle obstacle = Obstacle.FAULT;
        boolean needed;
        long waitMillis = FIRST_WAIT_MILLIS / 2;
        long retryMillis;
        long wantedMillis;
    }

    ProbeQueue(Consumer<Probe> send) {
        this.send = send;
    }

    /** Sends the probe if its turn has come, and says whether it did. */
    boolean ask(Probe probe, boolean needed, long now) {
        Failure failure = failed.get(probe);
        if (failure != null) {
            failure.wantedMillis = now;
            failure.needed |= needed;
        }
        if (underWay.containsKey(probe)) {
            return false;
        }
        boolean waits = failure != null ? now < failure.retryMillis : holdsBack(probe, needed, now);
        if (waits || underWay.size() >= MAX_UNDER_WAY) {
            return false;
        }
        underWay.put(probe, new Sent(now, needed));
        send.accept(probe);
        return true;
    }

    private boolean holdsBack(Probe probe, boolean needed, long now) {
        List<Failure> alike = failed.entrySet().stream()
                .filter(entry -> entry.getKey().getClass() == probe.getClass()
                        && Objects.equals(
                                entry.getKey().subject().namespace(),
                                probe.subject().namespace()))
                .map(Map.Entry::getValue)
                .toList();
        if (alike.size() < FAILURES_TO_HOLD_BACK || alike.stream().allMatch(failure -> now >= failure.retryMillis)) {
            return false;
        }
        if (needed) {
            heldBack.put(probe.subject(), new HeldBack(alike.get(0).reason, alike.get(0).obstacle, now));
        }
        return true;
    }

    void finished(ProbeOutcome outcome, long now) {
        Sent sent = underWay.remove(outcome.probe());
        if (outcome.result() == ProbeOutcome.Result.ANSWERED) {
            failed.remove(outcome.probe());
            heldBack.remove(outcome.probe().subject());
        } else if (sent != null && outcome.result() != ProbeOutcome.Result.POSTPONED) {
            Failure failure = failed.computeIfAbsent(outcome.probe(), unused -> new Failure());
            failure.reason = outcome.reason();
            failure.obstacle = outcome.obstacle();
            failure.needed = sent.needed();
            failure.waitMillis = outcome.result() == ProbeOutcome.Result.REFUSED
                    ? MAX_WAIT_MILLIS
                    : Math.min(MAX_WAIT_MILLIS, 2 * failure.waitMillis);
            failure.retryMillis = now + failure.waitMillis;
            failure.wantedMillis = now;
        }
    }

    /** The subjects of needed probes that have failed or are held back, and are still wanted. */
    Map<Subject, Doubt> failing(long now) {
        underWay.entrySet().stream()
                .filter(entry -> now - entry.getValue().atMillis() > LOST_MILLIS)
                .map(entry -> new ProbeOutcome(entry.getKey(), ProbeOutcome.Result.FAILED, "no answer in time"))
                .toList()
                .forEach(lost -> finished(lost, now));
        failed.values()
                .removeIf(failure -> now - Math.max(failure.wantedMillis, failure.retryMillis) > MAX_WAIT_MILLIS);
        heldBack.values().removeIf(held -> now - held.wantedMillis() > WANTED_MILLIS);
        Map<Subject, Doubt> doubts = new HashMap<>();
        heldBack.forEach((subject, held) -> doubts.put(
                subject,
                new Doubt(Doubt.Kind.BLIND, "probes of its collection fail: " + held.reason(), held.obstacle())));
        failed.forEach((probe, failure) -> {
            if (failure.needed && now - failure.wantedMillis <= WANTED_MILLIS) {
                doubts.put(
                        probe.subject(),
                        new Doubt(Doubt.Kind.BLIND, "its probe failed: " + failure.reason, failure.obstacle));
            }
        });
        return doubts;
    }
}
