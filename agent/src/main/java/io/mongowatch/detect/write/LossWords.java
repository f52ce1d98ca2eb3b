package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.MEASURED_SHARE;
import static io.mongowatch.finding.EvidenceKeys.NOTE;
import static io.mongowatch.finding.EvidenceKeys.OPERATION;
import static io.mongowatch.model.Unit.COUNT;

import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.write.Removals;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Words the findings of {@link DataLoss}, with the times that a restore needs. */
final class LossWords {
    private static final EvidenceKey<String> LOST_AT = EvidenceKey.text("lost_at");
    private static final EvidenceKey<String> OPLOG_UNTIL = EvidenceKey.text("oplog_until");
    static final EvidenceKey<Double> LEFT = EvidenceKey.amount("documents_left", COUNT);

    /** Those of the primaries, by shard. */
    private final Map<String, MemberStatus.Oplog> oplogs = new BoundedMap<>(1000);

    /** How far the servers' clocks are ahead of the agent's. A restore goes by theirs. */
    private long serverAheadMillis;

    void take(MemberStatus member) {
        if (member.primary()) {
            member.oplog().ifPresent(oplog -> oplogs.put(member.shard(), oplog));
        }
    }

    void take(Removals removals) {
        serverAheadMillis = removals.serverAheadMillis();
    }

    Diagnosis describe(Diagnosis.Builder finding, Loss loss, long now) {
        String app = loss.appName();
        List<MemberStatus.Oplog> own = oplogsOf(loss.holding.shards);
        boolean known = own.size() >= Math.max(1, loss.holding.shards.size());
        // An oplog that may not have wrapped is taken at its age, which it will at least keep.
        Optional<Long> untilMillis = own.stream()
                .filter(oplog -> known && oplog.fill() != MemberStatus.Fill.YOUNG)
                .map(oplog -> loss.startMillis + Math.round(1000 * oplog.windowSeconds()))
                .min(Long::compare);
        String reach = known ? reach(untilMillis, now) : "How long the oplog reaches back to before that is not known.";
        String lostAt = serverTime(loss.startMillis, ChronoUnit.SECONDS);
        return finding.in(loss.namespace)
                .alerts(AlertRule.AT_ONCE)
                .since(loss.startMillis)
                .paused(true)
                .endsAs(Outcome.NO_REPAIR_SEEN)
                .summary(whatHappened(loss, app) + (loss.isTimed() ? " at " : " some time after ") + lostAt + ". "
                        + reach)
                .culprit(app)
                .headline(DOCUMENT_COUNT, loss.documents())
                .with(MEASURED_SHARE, loss.documents() / loss.before.value())
                .with(LEFT, loss.left)
                .with(OPERATION, loss.operation())
                .with(APP_NAME, app)
                .with(LOST_AT, lostAt)
                .with(
                        OPLOG_UNTIL,
                        untilMillis
                                .map(until -> serverTime(until, ChronoUnit.MINUTES))
                                .orElse(""))
                .with(NOTE, app.isEmpty() ? "The application is not known. The servers' log files may name it." : "")
                .confirmedBy(Confirm.on(loss.namespace).code(".estimatedDocumentCount()"));
    }

    private static String whatHappened(Loss loss, String app) {
        String what = loss.holding.timeSeries ? " buckets" : " documents";
        String who = "A " + loss.operation() + (app.isEmpty() ? "" : " from " + app);
        return loss.sign == Loss.Sign.EMPTIED
                ? who + " removed " + COUNT.format(loss.documents()) + " of the " + COUNT.format(loss.before.value())
                        + what + " of " + loss.namespace + ", which is in use,"
                : who + " removed " + loss.namespace + ", which was in use, with its "
                        + COUNT.format(loss.before.value()) + what;
    }

    /** After a restart a collection's shards may not be known, and then any shard counts. */
    private List<MemberStatus.Oplog> oplogsOf(Set<String> shards) {
        return oplogs.entrySet().stream()
                .filter(oplog -> shards.isEmpty() || shards.contains(oplog.getKey()))
                .map(Map.Entry::getValue)
                .toList();
    }

    private String reach(Optional<Long> untilMillis, long now) {
        if (untilMillis.isEmpty()) {
            return "The oplog reaches back to before that, and is not yet dropping entries.";
        }
        return untilMillis.get() <= now
                ? "The oplog no longer reaches back to before that."
                : "The oplog reaches back to before that until about "
                        + serverTime(untilMillis.get(), ChronoUnit.MINUTES) + ".";
    }

    private String serverTime(long millis, ChronoUnit unit) {
        return Instant.ofEpochMilli(millis + serverAheadMillis)
                .truncatedTo(unit)
                .toString();
    }
}
