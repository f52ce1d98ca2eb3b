package io.mongowatch.detect.query;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.OPID;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Metric;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Topology;
import io.mongowatch.model.operation.Waits;
import io.mongowatch.signal.Condition;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Reads the operations that stand still on each shard, and the locks and transactions that could be in their way.
 *
 * <p>Fires when some wait at two polls in a row, and one has waited for 15 seconds, or they have queued behind the same
 * holder for that long. It names the lock, or else a transaction that is older than the wait. Of several it names the
 * oldest as probable, and the remedy ends none.
 *
 * <p>Is critical unless only an index build or the like is waiting.
 *
 * <p>Clears when nothing waits.
 */
public final class BlockedOperations extends Detector {
    private static final Threshold PATIENCE =
            new Threshold("max_wait", SECONDS, 15, "Reported when operations have waited this long.");
    private static final Metric STANDING = Metric.of(
            "waiting_operations",
            "Reads and writes that have run for a second or more, and wait for a lock or a transaction.",
            "shard");
    private static final EvidenceKey<Double> WAITING = EvidenceKey.amount("waiting", COUNT);
    private static final EvidenceKey<Double> WAITED = EvidenceKey.amount("seconds", SECONDS);
    private static final EvidenceKey<Double> COLLECTIONS = EvidenceKey.amount("collections", COUNT);
    private static final EvidenceKey<Double> CANDIDATES = EvidenceKey.amount("possible_holders", COUNT);
    private static final EvidenceKey<String> SESSION = EvidenceKey.text("session");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "blocked_operations", "Operations blocked", DetectorSpec.Scope.SHARD)
            .sees("Reads and writes that wait behind a transaction, an exclusive lock, fsyncLock or a "
                    + "migration's critical section; the head of the chain, and the command that frees it.")
            .cannotSee("Waits on secondaries. A reshard that blocks writes is reported by reshard, and writes that "
                    + "wait for a majority by replication_lag. The server does not say which "
                    + "collections an idle transaction holds, so it cannot tell which of several is in the way.")
            .remedy("No holder was found. Look for a long operation on this collection with the confirm "
                    + "command, and for a stalled disk.")
            .needs(Waits.class)
            .warmup(ofSeconds(5))
            .thresholds(PATIENCE)
            .metrics(STANDING)
            .asHarm()
            .sizedBy(WAITED)
            .build();

    private static final Confirm WAITERS_AND_HOLDERS =
            Confirm.of("db.getSiblingDB(\"admin\").aggregate([{$currentOp: {allUsers: true}}, {$match: {$or: "
                    + "[{waitingForLock: true}, {writeConflicts: {$gt: 0}}, {prepareReadConflicts: {$gt: 0}}, "
                    + "{transaction: {$exists: true}}]}}, {$project: {shard: 1, opid: 1, desc: 1, appName: 1, ns: 1, "
                    + "secs_running: 1, locks: 1, waitingForLock: 1}}])");
    private static final double DRAINING_SECONDS = 15;

    public BlockedOperations() {
        super(SPEC);
    }

    @Override
    public void assess(Assessment assessment) {
        for (Topology.Shard shard : assessment.topology().shards()) {
            assessment.judge(
                    new ShardId(shard.name()),
                    assessment.read(Waits.class).judge(waits -> judge(shard.name(), waits, assessment)));
        }
    }

    private static Verdict judge(String shard, Waits waits, Assessment assessment) {
        Waits.OnShard here = waits.shards().getOrDefault(shard, new Waits.OnShard(List.of(), List.of()));
        List<Waits.Queue> queues = here.queues().stream()
                .filter(queue -> assessment.covers(queue.namespace()))
                .toList();
        double waiting = queues.stream().mapToDouble(Waits.Queue::waiting).sum();
        assessment.metrics().put(STANDING, waiting, shard);
        if (queues.isEmpty()) {
            return Verdict.CLEAR;
        }
        FindingId id = SPEC.id(shard);
        double longest = queues.stream().mapToDouble(Waits.Queue::seconds).max().orElse(0);
        List<Waits.Holder> heads = heads(here, longest);
        double behindHead = heads.stream()
                .findFirst()
                .map(head -> assessment.heldSeconds(
                        SPEC.id(shard, head.session() != null ? head.session() : head.opid()), waits.atMillis()))
                .orElse(0.0);
        double seconds = Math.max(longest, behindHead);
        boolean seenBefore = assessment.heldSeconds(id, waits.atMillis()) > 0;
        // Only waits of a second or more are listed.
        double patience = Math.max(1, assessment.limit(PATIENCE, queues.get(0).namespace()));
        if (!assessment.meets(id, Condition.above(patience).onlyToOpen(), seenBefore ? seconds : 0)) {
            return Verdict.warming("operations are waiting, but not yet for long");
        }
        Optional<Diagnosis> last = assessment.findings().lastSaid(id);
        // The holder goes a moment before its queue does, and that last look must not replace what was known.
        if (heads.isEmpty()
                && last.filter(said -> !said.culprit().isEmpty()).isPresent()
                && assessment.heldSeconds(SPEC.id(shard, "no holder"), waits.atMillis()) < DRAINING_SECONDS) {
            return Verdict.warming("the holder has gone, and some operations still wait");
        }
        // The collection is a label of the alert, so it stays the first that was named.
        Waits.Queue named = queues.stream()
                .filter(queue -> last.map(Diagnosis::namespace).equals(Optional.of(queue.namespace())))
                .findFirst()
                .orElse(queues.get(0));
        Diagnosis.Builder finding = SPEC.diagnose(id, waiting > 0 ? CRITICAL : WARNING)
                .in(named.namespace())
                .on(shard)
                .since(waits.atMillis() - Math.round(seconds * 1000))
                .with(WAITING, waiting)
                .headline(WAITED, Math.rint(seconds))
                .with(COLLECTIONS, (double) queues.size());
        String who = waiting == 0
                ? "An index build or other change to " + named.namespace() + " has"
                : (waiting == 1 ? "An operation" : COUNT.format(waiting) + " operations") + " on " + named.namespace()
                        + (queues.size() > 1 ? " and other collections" : "") + (waiting == 1 ? " has" : " have");
        String link = waiting > 0 && named.exclusive() > 0 ? " behind an index build or other change, which waits" : "";
        String blamed = blame(heads, assessment, finding);
        return Verdict.firing(finding.summary(who + " waited for " + SECONDS.format(Math.rint(seconds)) + link + blamed)
                .confirmedBy(WAITERS_AND_HOLDERS));
    }

    /** The holders of the surest kind that were there before the wait began, oldest first. */
    private static List<Waits.Holder> heads(Waits.OnShard here, double waitedSeconds) {
        List<Waits.Holder> possible = here.holders().stream()
                .filter(holder -> holder.session() == null || holder.seconds() >= waitedSeconds - 1)
                .filter(holder -> here.queues().stream().anyMatch(holder::mayHold))
                .toList();
        // An idle transaction and one that is at work are equally likely to be in the way.
        return possible.stream()
                .map(Waits.Holder::kind)
                .min(Comparator.naturalOrder())
                .filter(surest -> surest != Waits.Kind.IDLE_TRANSACTION)
                .map(surest -> possible.stream()
                        .filter(holder -> holder.kind() == surest)
                        .toList())
                .orElse(possible);
    }

    /** Adds the head of the chain to the evidence, and returns the end of the sentence. */
    private static String blame(List<Waits.Holder> heads, Assessment assessment, Diagnosis.Builder finding) {
        if (heads.isEmpty()) {
            finding.with(CAUSE, "unknown");
            return " for something that is not known.";
        }
        Waits.Holder head = heads.get(0);
        Waits.Session session = head.session();
        String from = head.appName().isEmpty() ? "" : " from " + head.appName();
        finding.culprit(head.appName().isEmpty() ? head.kind().label() : head.appName())
                .with(CAUSE, head.kind().label())
                .with(APP_NAME, head.appName())
                .with(OPID, head.opid())
                .remedy(Unblocking.remedy(heads, assessment.topology().isSharded()));
        if (session != null || heads.size() > 1) {
            finding.with(SESSION, session == null ? null : session.id()).with(CANDIDATES, (double) heads.size());
        }
        String open = " transaction" + from + " that has been open for " + SECONDS.format(Math.rint(head.seconds()));
        return (heads.size() > 1 ? ", probably" : "") + " for "
                + switch (head.kind()) {
                    case IDLE_TRANSACTION -> "an idle" + open;
                    case OPEN_TRANSACTION -> "a" + open;
                    case PREPARED_TRANSACTION -> "a prepared" + open;
                    case MIGRATION -> "a migration in its critical section";
                    case FSYNC_LOCK -> "fsyncLock on " + head.host();
                    case EXCLUSIVE_LOCK -> "an operation" + from + " that holds an exclusive lock";
                }
                + ".";
    }
}
