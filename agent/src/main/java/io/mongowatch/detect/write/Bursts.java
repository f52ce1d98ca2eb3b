package io.mongowatch.detect.write;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.RateWindow;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Cuts the stream's updates and deletes into bursts, by event time. */
final class Bursts {
    private static final double MIN_PER_SECOND = 300;
    /** A multi-document write that is caught running vouches for a far slower burst. */
    private static final double MIN_PER_SECOND_WHEN_CAUGHT = 10;

    /** The rate before an older operation has left the window. */
    private static final long MAX_CAUGHT_AGE_MILLIS = 40_000;

    private static final double TIMES_USUAL = 3;
    private static final int USUAL_SECONDS = 15;
    private static final long CALM_MILLIS = 4000;
    /** An operation that is still running may pause, as for a checkpoint or flow control. */
    private static final long PAUSE_MILLIS = 30_000;
    /** A burst that lasts this long with no multi-document write behind it is the new usual rate. */
    private static final long UNEXPLAINED_MILLIS = 20_000;

    private final boolean withSingles;
    private final SubjectMap<Burst.Place, Flow> flows;
    private final Map<String, Long> throughMillis = new BoundedMap<>(1000);

    private record Running(Operations.Operation operation, long beganMillis) {
        /** Like any burst, its own starts a second or two before its first write. */
        long startMillis() {
            return beganMillis / 1000 * 1000 - 1000;
        }
    }

    private static final class Flow {
        final Burst.Place place;
        RateWindow window = new RateWindow();

        @Nullable
        Burst burst;

        /** A running write that has raised its rate, but not enough to open a burst. The next write opens one. */
        @Nullable
        Running slow;

        /** The end of the second for which the usual rate was worked out. */
        long usualEndMillis;

        double usual;

        Flow(Burst.Place place) {
            this.place = place;
        }

        int sizeBytes() {
            return 2 * RateWindow.BYTES + 2 * place.root().length() + (burst == null ? 0 : burst.sizeBytes());
        }

        boolean takes(Write write, boolean delete, String path) {
            return place.delete() == delete
                    && place.subject().equals(write.namespace())
                    && (path.isEmpty() ? place.root().isEmpty() : FieldPaths.holds(place.root(), path));
        }

        private double sumSince(long startMillis, long nowMillis) {
            return window.sum(nowMillis + 1000, (int) (nowMillis / 1000 + 1 - startMillis / 1000));
        }

        double documentsSince(Running running, long nowMillis) {
            return burst == null ? sumSince(running.startMillis(), nowMillis) : burst.documents();
        }

        boolean canBeExplainedBy(Running running, long nowMillis) {
            return burst == null
                    ? nowMillis - running.beganMillis() <= MAX_CAUGHT_AGE_MILLIS && wasRaisedBy(running, nowMillis)
                    : burst.operation != null || running.beganMillis() < burst.startMillis + 3000;
        }

        void explainBy(Running running) {
            if (burst == null) {
                slow = running;
            } else {
                burst.caught(running.operation(), running.beganMillis());
            }
        }

        private boolean wasRaisedBy(Running running, long nowMillis) {
            double before = window.perSecond(running.startMillis(), USUAL_SECONDS);
            return sumSince(running.startMillis(), nowMillis)
                    >= Math.max(MIN_PER_SECOND_WHEN_CAUGHT, TIMES_USUAL * before)
                            * Math.max(2, running.operation().seconds());
        }

        private void openFor(Running running, long nowMillis) {
            long start = running.startMillis();
            usual = window.perSecond(start, USUAL_SECONDS);
            Burst opened = new Burst(place, start, sumSince(start, nowMillis), usual);
            opened.caught(running.operation(), running.beganMillis());
            opened.hotMillis = nowMillis;
            burst = opened;
        }

        void add(Write write, String shard) {
            if (slow != null && burst == null) {
                openFor(slow, write.atMillis());
            }
            slow = null;
            Burst open = burst;
            if (open == null && (write.atMillis() < usualEndMillis - 1000 || write.atMillis() >= usualEndMillis)) {
                usualEndMillis = (write.atMillis() / 1000 + 1) * 1000;
                usual = window.perSecond(usualEndMillis - 2000, USUAL_SECONDS);
            }
            double least = open != null && open.wasOperationRunningAt(write.atMillis())
                    ? MIN_PER_SECOND_WHEN_CAUGHT
                    : MIN_PER_SECOND;
            boolean hot = window.inSlotOf(write.atMillis()) + write.weight() >= Math.max(least, TIMES_USUAL * usual);
            if (hot && open == null) {
                open = new Burst(place, usualEndMillis - 2000, window.sum(usualEndMillis, 2), usual);
                burst = open;
            }
            window.add(write.atMillis(), write.weight());
            // While the streams catch up, one shard can be hours ahead of another.
            if (open != null
                    && write.atMillis() >= open.startMillis - PAUSE_MILLIS
                    && (hot || write.atMillis() <= Math.max(open.startMillis, open.hotMillis) + PAUSE_MILLIS)) {
                open.add(write, shard);
                if (hot) {
                    open.hotMillis = Math.max(open.hotMillis, write.atMillis());
                }
            }
        }
    }

    /** @param withSingles whether to count the writes that the oplog shows to be no part of a multi-document write */
    Bursts(SubjectMaps memory, boolean withSingles) {
        this.withSingles = withSingles;
        flows = memory.windows(Flow::sizeBytes);
    }

    void take(Operations operations) {
        // Multi-document writes are listed first, so one is missing for sure unless they fill the list.
        if (operations.cut()
                && operations.running().stream()
                        .filter(op -> !op.op().equals("transaction"))
                        .allMatch(Operations.Operation::multi)) {
            open().forEach(Burst::crowded);
        } else {
            open().forEach(burst -> burst.missed(operations.atMillis()));
        }
        flows.values().forEach(flow -> flow.slow = null);
        Map<String, Set<Flow>> explainedByShard = new HashMap<>();
        operations.running().stream()
                .filter(op -> op.multi() && op.seconds() >= 0.3)
                .sorted(Comparator.comparing(op -> op.fields().isEmpty()))
                .forEach(op -> explain(
                        op,
                        operations.atMillis(),
                        explainedByShard.computeIfAbsent(op.shard(), unused -> new HashSet<>())));
    }

    void take(WriteBatch batch) {
        Flow flow = null;
        Write before = null;
        for (Write write : batch.events()) {
            if (write.op() == Write.Op.INSERT || (write.isSingle() && !withSingles)) {
                continue;
            }
            boolean delete = write.op() == Write.Op.DELETE;
            String path = write.paths().isEmpty() ? "" : write.paths().get(0);
            if (flow == null || !(write.isLike(before) || flow.takes(write, delete, path))) {
                Burst.Place place = new Burst.Place(write.namespace(), delete, FieldPaths.root(path));
                flow = flows.touch(place, () -> new Flow(place));
            }
            flow.add(write, batch.shard());
            before = write;
        }
        throughMillis.put(batch.shard(), batch.throughMillis());
    }

    /**
     * An operation explains the largest burst that began with it, and not one that was already under way. One that no
     * other operation on its shard explains comes first, so that writes which run side by side each get their own.
     */
    private void explain(Operations.Operation op, long atMillis, Set<Flow> explained) {
        Running running = new Running(op, atMillis - (long) (op.seconds() * 1000));
        flows.values().stream()
                .filter(flow -> flow.place.isReachedBy(op) && flow.canBeExplainedBy(running, atMillis))
                .max(Comparator.<Flow, Boolean>comparing(flow -> !explained.contains(flow))
                        .thenComparingDouble(flow -> flow.documentsSince(running, atMillis)))
                .filter(explained::add)
                .ifPresent(flow -> flow.explainBy(running));
    }

    private Stream<Burst> open() {
        return flows.values().stream().flatMap(flow -> Stream.ofNullable(flow.burst));
    }

    /** The bursts under way, and those that have ended or been abandoned since the last call. */
    List<Burst> advance() {
        return advance(UNEXPLAINED_MILLIS);
    }

    /** The same, with the time after which a burst that nothing explains is the usual rate. */
    List<Burst> advance(long patienceMillis) {
        List<Burst> bursts = new ArrayList<>();
        long newest =
                throughMillis.values().stream().mapToLong(Long::longValue).max().orElse(0);
        flows.removeIf((place, flow) -> flow.burst == null && flow.window.isIdle(newest));
        for (Flow flow : flows.values()) {
            Burst burst = flow.burst;
            if (burst == null) {
                continue;
            }
            long through = burst.shards.stream()
                    .mapToLong(shard -> throughMillis.getOrDefault(shard, 0L))
                    .min()
                    .orElse(0);
            long charted = Math.max(burst.startMillis, burst.rates.lastMillis());
            for (long end = Math.max(charted, through / 1000 * 1000 - 60_000) + 1000; end <= through; end += 1000) {
                burst.rates.add(end, flow.window.sum(end, 1));
            }
            burst.ended = through - burst.hotMillis > (burst.isOperationRunning() ? PAUSE_MILLIS : CALM_MILLIS);
            if (burst.ended) {
                // The burst must not count as the usual rate when its rerun comes.
                flow.window = new RateWindow();
                flow.window.add(through, burst.usualPerSecond * (through % 1000) / 1000);
                for (int second = 1; second < USUAL_SECONDS + 2; second++) {
                    flow.window.add(through - second * 1000L, burst.usualPerSecond);
                }
            }
            if (burst.outlivedItsOperation()) {
                burst.operation = null;
            }
            boolean usual = burst.operation == null
                    && burst.listed != Burst.Listed.SOME
                    && burst.hotMillis - burst.startMillis > patienceMillis;
            burst.abandoned = usual && burst.listed == Burst.Listed.NEVER;
            burst.ended &= !usual;
            if (usual || burst.ended) {
                flow.burst = null;
                flow.usualEndMillis = 0;
            }
            flows.put(flow.place, flow);
            if (!usual || burst.abandoned) {
                bursts.add(burst);
            }
        }
        return bursts;
    }
}
