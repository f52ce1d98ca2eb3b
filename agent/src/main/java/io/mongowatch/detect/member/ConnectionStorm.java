package io.mongowatch.detect.member;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.MEMBER;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.RATIO;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Answer;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.member.Connections;
import io.mongowatch.model.member.Roster;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.Trend;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalDouble;

/**
 * Reads the connections of each member, and of the watcher's own mongos, against the server's limit.
 *
 * <p>Fires when, for 10 seconds, a server is past 80% of its limit and took a tenth of that limit in the last five
 * minutes. One that holds steady fires only from 95%, and one that refuses connections from 40%.
 *
 * <p>Is critical at once while the server is full, and for a minute after it has refused a connection near its limit.
 *
 * <p>Clears when the connections fall 5% under the level at which it fires.
 */
public final class ConnectionStorm extends Detector {
    private static final Threshold SHARE = new Threshold(
            "max_share", RATIO, 0.8, "The share of a server's limit from which rising connections are reported.");
    private static final Metric USED =
            Metric.of("connections_used_ratio", "A server's connections, as a share of its limit.", "shard", "member");
    private static final EvidenceKey<Double> CONNECTIONS = EvidenceKey.amount("connections", COUNT);
    private static final EvidenceKey<Double> LIMIT = EvidenceKey.amount("limit", COUNT);
    private static final EvidenceKey<Double> REFUSED = EvidenceKey.amount("refused_connections", COUNT);
    private static final EvidenceKey<Map<String, Double>> OWNERS = EvidenceKey.table("applications", COUNT);
    private static final EvidenceKey<String> ROUTER = EvidenceKey.text("router");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "connection_storm", "Connections running out", DetectorSpec.Scope.MEMBER)
            .sees("A member, or the watcher's mongos, that is running out of connections or refusing them, "
                    + "and the application that holds most.")
            .cannotSee("Other mongos, and a server that was already full when the agent came. On 6.0 refusals are "
                    + "not counted, so it must be seen full. On a shard's members, connections through "
                    + "mongos have no application.")
            .remedy("Lower maxPoolSize in the application that holds most, or run fewer copies of it, and make "
                    + "sure that each process has one client. If slow operations are filling the pools, "
                    + "mend those first.")
            .needs(Connections.OfMember.class, Roster.class)
            .uses(Connections.OfRouter.class, Probe.CountConnections.class, Answer.ConnectionOwners.class)
            .warmup(ofSeconds(10))
            .thresholds(SHARE)
            .metrics(USED)
            .causedBy("blocked_operations")
            .sizedBy(CONNECTIONS)
            .build();
    private static final long RISE_MILLIS = 300_000;
    private static final double RISE_SHARE = 0.1;
    private static final long REFUSAL_MILLIS = 60_000;

    private static final int READINGS = 64;

    private final SubjectMap<Subject, Server> servers = memory.map(server -> 1024 + 2 * Trend.sizeBytes(READINGS));

    private static final class Server {
        final Trend used = new Trend(READINGS);
        final Trend refused = new Trend(READINGS);
        String host = "";
        Map<String, Double> owners = Map.of();

        void take(Connections counts) {
            if (!host.equals(counts.host())
                    || refused.last()
                            .filter(last -> counts.refused().orElse(0) < last.value())
                            .isPresent()) {
                used.clear();
                refused.clear();
            }
            host = counts.host();
            used.add(counts.atMillis(), counts.used());
            counts.refused().ifPresent(count -> refused.add(counts.atMillis(), count));
        }
    }

    public ConnectionStorm() {
        super(SPEC);
        on(
                Connections.OfMember.class,
                (fact, assessment) -> server(fact.subject()).take(fact.counts()));
        on(
                Connections.OfRouter.class,
                (fact, assessment) -> server(fact.subject()).take(fact.counts()));
        on(
                Answer.ConnectionOwners.class,
                (answer, assessment) ->
                        servers.find(answer.server()).ifPresent(server -> server.owners = answer.byApplication()));
    }

    private Server server(Subject subject) {
        return servers.touch(subject, Server::new);
    }

    @Override
    public void assess(Assessment assessment) {
        Each.member(assessment, Connections.OfMember.class, fact -> judge(fact.subject(), fact.counts(), assessment));
        if (assessment.topology().isSharded()) {
            Each.cluster(
                    assessment, Connections.OfRouter.class, fact -> judge(fact.subject(), fact.counts(), assessment));
        }
    }

    private Verdict judge(Subject subject, Connections counts, Assessment assessment) {
        double share = counts.used() / counts.limit();
        assessment.metrics().put(USED, share, subject.shard(), counts.host());
        Server server = server(subject);
        FindingId id = SPEC.id(subject.shard(), subject.label());
        double onset = assessment.limit(SHARE);
        double refused = server.refused.riseSince(counts.atMillis() - REFUSAL_MILLIS);
        // Refusals far below the limit come from a rate limit or an address filter.
        boolean critical = counts.used() >= counts.limit() || (refused > 0 && peakShare(server, counts) >= onset);
        boolean rising = server.used.riseSince(counts.atMillis() - RISE_MILLIS) >= RISE_SHARE * counts.limit();
        Condition crowded =
                Condition.above(rising ? onset : onset + 0.75 * (1 - onset)).releasedAt(0.95);
        boolean high = (refused > 0 && share >= onset / 2) || assessment.meets(id, crowded, share);
        if (critical || high) {
            assessment.refresh(new Probe.CountConnections(subject), ofSeconds(30));
        }
        return assessment.when(
                id,
                critical || high,
                critical ? Duration.ZERO : ofSeconds(10),
                counts.atMillis(),
                () -> diagnose(SPEC.diagnose(id, critical ? CRITICAL : WARNING), subject, counts, refused, server));
    }

    private static double peakShare(Server server, Connections counts) {
        return server.used.since(counts.atMillis() - REFUSAL_MILLIS).stream()
                        .mapToDouble(Point::value)
                        .max()
                        .orElse(0)
                / counts.limit();
    }

    private static Diagnosis diagnose(
            Diagnosis.Builder finding, Subject subject, Connections counts, double refused, Server server) {
        String app = "";
        String whose = "";
        if (!server.owners.isEmpty()) {
            Map.Entry<String, Double> most = Collections.max(server.owners.entrySet(), Map.Entry.comparingByValue());
            app = most.getKey();
            whose = "; " + COUNT.format(most.getValue()) + " come from "
                    + (app.isEmpty() ? "clients or routers that give no appName" : app);
            Map<String, Double> named = new HashMap<>();
            server.owners.forEach(
                    (owner, count) -> named.merge(owner.isEmpty() ? "(unnamed)" : owner, count, Double::sum));
            finding.with(OWNERS, named);
        }
        String command = ".getSiblingDB(\"admin\").aggregate([{$currentOp: {allUsers: true, idleConnections: true, "
                + "localOps: true}}, {$sortByCount: \"$appName\"}])";
        return finding.on(subject.shard())
                .summary(counts.host() + " uses " + COUNT.format(counts.used()) + " of its "
                        + COUNT.format(counts.limit()) + " connections"
                        + (refused > 0 ? ", and has refused " + COUNT.format(refused) + " in the last minute" : "")
                        + whose + ".")
                .culprit(app)
                .with(subject instanceof MemberId ? MEMBER : ROUTER, counts.host())
                .headline(CONNECTIONS, counts.used())
                .with(LIMIT, counts.limit())
                .with(REFUSED, refused > 0 ? refused : null)
                .with(APP_NAME, app)
                .chart(new Chart.Series(
                        "Connections",
                        COUNT,
                        server.used.points(),
                        OptionalDouble.of(counts.limit()),
                        OptionalDouble.empty()))
                .confirmedBy(
                        subject instanceof MemberId
                                ? Members.confirmOn(counts.host(), "member" + command + ".toArray()")
                                : Confirm.of("db" + command));
    }
}
