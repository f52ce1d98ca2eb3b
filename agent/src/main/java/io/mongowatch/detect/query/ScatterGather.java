package io.mongowatch.detect.query;

import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.PER_SECOND;
import static io.mongowatch.model.Unit.RATIO;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Confirm;
import io.mongowatch.model.Answer;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.member.RouterStatus;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Judges the share of this agent's own router's queries that went to several shards. */
public final class ScatterGather implements Detector {
    private static final Threshold SHARE =
            new Threshold("max_share", RATIO, 0.1, "The share of queries that may scatter.");
    private static final Threshold RATE =
            new Threshold("min_rate", PER_SECOND, 10, "Fewer scattered queries than this are not judged.");
    private static final Metric SCATTERED = Metric.of(
            "scatter_ratio", "The share of this router's queries, updates and deletes that went to several shards.");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "scatter_gather",
            "Queries that scatter",
            "A router on which many queries go to several shards.",
            "The collection, unless some of those queries are slow enough to be logged. The server does not count findAndModify, count or distinct.",
            "Add the shard key to the commonest filter, or reshard on the field that queries do use. More shards make these queries slower, not faster.",
            List.of(Source.ROUTER),
            ofSeconds(40),
            List.of(SHARE, RATE),
            List.of(SCATTERED),
            List.of());
    private static final int INTERVALS = 6;

    private final Deque<RouterStatus> polls = new ArrayDeque<>();
    private Answer.@Nullable ScatterSuspect suspect;
    private long askedMillis;
    private boolean firing;

    private record Load(double share, double perSecond) {
        static Load between(RouterStatus from, RouterStatus to) {
            double scattered = Math.max(0, to.scattered() - from.scattered() - (to.ownQueries() - from.ownQueries()));
            return new Load(
                    scattered / (scattered + to.targeted() - from.targeted()),
                    scattered * 1000 / (to.atMillis() - from.atMillis()));
        }

        boolean exceeds(double easing, Assessment round) {
            return share > round.limit(SHARE) * easing && perSecond >= round.limit(RATE) * easing;
        }
    }

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof RouterStatus status) {
            RouterStatus last = polls.peekLast();
            if (last != null
                    && (!last.host().equals(status.host())
                            || status.targeted() < last.targeted()
                            || status.uptimeSeconds() < last.uptimeSeconds())) {
                polls.clear();
            }
            polls.add(status);
            if (polls.size() > INTERVALS + 1) {
                polls.remove();
            }
        } else if (observation instanceof Answer.ScatterSuspect found) {
            suspect = found;
        }
    }

    @Override
    public void assess(Assessment round) {
        List<RouterStatus> seen = List.copyOf(polls);
        if (seen.size() < 2) {
            return;
        }
        Load load = Load.between(seen.get(0), polls.getLast());
        round.metrics.put(SCATTERED, load.share());
        firing = firing
                ? load.exceeds(0.7, round)
                : seen.size() > INTERVALS
                        && IntStream.range(1, seen.size())
                                .allMatch(i -> Load.between(seen.get(i - 1), seen.get(i))
                                        .exceeds(1, round));
        if (!load.exceeds(0.7, round)) {
            suspect = null;
        } else if (suspect == null && round.secondsSince(askedMillis) > (firing ? 60 : 10)) {
            askedMillis = round.now;
            round.ask(new Probe.FindScatter());
        }
        if (firing) {
            String router = polls.getLast().host();
            // The collection is a hint that may come late, so it stays out of the labels that identify the alert.
            round.report(SPEC.diagnose(WARNING)
                    .summary(RATIO.format(load.share()) + " of the queries on " + router + " go to several shards"
                            + (suspect == null ? "." : "; the slow ones are mostly on " + suspect.namespace() + "."))
                    .culprit(suspect == null ? "" : suspect.namespace().toString())
                    .amount("share", load.share(), RATIO)
                    .amount("queries_per_second", load.perSecond(), PER_SECOND)
                    .text("router", router)
                    .text(
                            "collection",
                            suspect == null ? "" : suspect.namespace().toString())
                    .text("app_name", suspect == null ? "" : suspect.appName())
                    .confirmedBy(Confirm.of("db.serverStatus().shardingStatistics.numHostsTargeted")));
        }
    }
}
