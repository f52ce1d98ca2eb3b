package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.MEASURED_SHARE;
import static io.mongowatch.finding.EvidenceKeys.NOTE;
import static io.mongowatch.finding.EvidenceKeys.OPERATION;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Outcome;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.OwnRead;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.CollectionRemoval;
import io.mongowatch.model.write.Removals;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Fires when a large collection that applications read or write is dropped, or loses nearly all its documents to one
 * delete or a few. The log, the running operations or the counters must show such a delete, so expiry and a queue that
 * drains do not count. Nor does a collection that is renamed, replaced or moved. One that was filled within the last
 * hour is scratch, unless it has then been in steady use for a minute and is not named as temporary. It is critical if
 * the collection is older than that and was used in the last hour. It stays listed for an hour, also across a restart,
 * or until the collection is about as large again.
 */
public final class DataLoss extends Detector {
    private static final Threshold DOCUMENTS =
            new Threshold("min_documents", COUNT, 10_000, "Smaller collections are not followed.");
    private static final Threshold SHARE =
            new Threshold("min_share", RATIO, 0.9, "The share of its documents that a collection must lose.");
    private static final Threshold AGE = new Threshold(
            "min_age", SECONDS, 3600, "A collection that was made, or filled, more recently may be scratch.");
    private static final Threshold LISTED =
            new Threshold("listed_for", SECONDS, 3600, "How long it stays listed if the documents do not come back.");
    private static final Metric LOST = Metric.of("lost_documents", "Documents lost in all the losses that are listed.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "data_loss", "A collection in use was dropped or emptied", DetectorSpec.Scope.COLLECTION)
            .sees(
                    "A large collection that applications use is dropped, alone or with its database, or loses nearly"
                            + " all its documents at once; with the time, the application, and how long the oplog reaches back.")
            .cannotSee("A loop of small deletes or a wrong TTL index, which mass_change lists. A rename or $out that"
                    + " replaces a collection. Reads that only secondaries serve, or only an index, do not count as use. The application"
                    + " behind a drop is known only from the primary's log.")
            .remedy("If nobody meant this, stop what did it, and save the oplog now. Restore a backup to another"
                    + " deployment, up to just before lost_at, and copy the missing documents back from there. Never"
                    + " restore over live data. If it is meant, announce the next with an expect rule.")
            .needs(
                    WriteBatch.class,
                    CollectionRemoval.class,
                    CollectionStats.class,
                    CollectionWork.class,
                    Catalog.class)
            .uses(Removals.Find.class, Removals.class, Operations.class, OwnRead.class)
            .uses(MemberStatus.class, CounterReset.class)
            .warmup(ofSeconds(10))
            .thresholds(DOCUMENTS, SHARE, AGE, LISTED)
            .metrics(LOST)
            .sizedBy(DOCUMENT_COUNT)
            .build();

    private static final EvidenceKey<String> LOST_AT = EvidenceKey.text("lost_at");
    private static final EvidenceKey<String> OPLOG_UNTIL = EvidenceKey.text("oplog_until");
    private static final EvidenceKey<Double> LEFT = EvidenceKey.amount("documents_left", COUNT);

    private static final int MAX_LOSSES = 500;

    /** A backup lacks the newest documents. */
    private static final double REFILLED_SHARE = 0.9;

    /** In this time the other shards' events arrive, and so does a rename that puts another collection in its place. */
    private static final double SETTLED_SECONDS = 3;

    private static final double SEARCHED_EVERY_SECONDS = 5;

    /** The page waits this long for the application's name, on which an expect rule may depend. */
    private static final double NAME_AWAITED_SECONDS = 8;

    private static final double EXPLAINED_WITHIN_SECONDS = 45;

    /** For this long a loss waits for a count or a catalog that cannot be read. */
    private static final double GIVEN_UP_SECONDS = 3600;

    /** Without a log, deletes of many documents to an operation count as one if they are over this soon. */
    private static final double AT_ONCE_SECONDS = 10;

    private static final Duration UNKNOWN_FOR = ofMinutes(10);
    private static final Verdict PENDING = Verdict.warming("it may have lost its documents, which is being checked");

    private final Holdings holdings = new Holdings(memory);
    private final Bursts bursts = new Bursts(memory, false);
    private final BurstOrigin origin = new BurstOrigin(memory);
    private final SubjectMap<Namespace, Burst> deletes = memory.cache(Burst::sizeBytes);
    private final OplogReach oplogs = new OplogReach();

    /** These are plain maps, since they must outlast the collection. */
    private final Map<Namespace, Loss> suspected = new BoundedMap<>(MAX_LOSSES);

    private final Map<Namespace, Listing> listed = new BoundedMap<>(MAX_LOSSES);

    private boolean inherited;

    /** How far the servers' clocks are ahead of the agent's. A restore goes by theirs. */
    private long serverAheadMillis;

    private record Listing(long sinceMillis, double documents, Supplier<Diagnosis> diagnosis) {}

    public DataLoss() {
        super(SPEC);
        on(CollectionStats.class, this::counted);
        on(CollectionWork.class, holdings::take);
        on(WriteBatch.class, (batch, assessment) -> bursts.take(batch.with(holdings.take(batch, assessment))));
        on(CollectionRemoval.class, this::removed);
        on(
                Catalog.class,
                (catalog, assessment) -> holdings.take(catalog, assessment)
                        .forEach(namespace -> suspect(namespace, Loss.Sign.UNLISTED, assessment)));
        on(
                OwnRead.class,
                (read, assessment) ->
                        holdings.find(read.namespace(), assessment).ifPresent(holding -> holding.ownQueries++));
        on(Removals.class, this::searched);
        on(Operations.class, (operations, assessment) -> bursts.take(operations));
        on(MemberStatus.class, (member, assessment) -> oplogs.take(member));
        on(MemberStatus.class, (member, assessment) -> origin.take(member));
        on(CounterReset.class, (reset, assessment) -> origin.take(reset));
    }

    private void counted(CollectionStats stats, Assessment assessment) {
        Namespace namespace = stats.namespace();
        holdings.take(stats, assessment.limit(DOCUMENTS, namespace), assessment).ifPresent(holding -> {
            origin.take(stats);
            if (isEmptied(namespace, holding.before.value(), holding.count.value(), assessment)) {
                suspect(namespace, Loss.Sign.EMPTIED, assessment);
            }
        });
    }

    private static boolean isEmptied(Namespace namespace, double before, double left, Assessment assessment) {
        return before - left >= assessment.limit(SHARE, namespace) * before;
    }

    private void removed(CollectionRemoval removal, Assessment assessment) {
        Namespace namespace = removal.namespace();
        if (!removal.dropped()) {
            suspected.remove(namespace);
            holdings.forget(namespace, new Point(removal.atMillis(), 0), assessment);
            return;
        }
        // The count or the catalog can show a drop before the feed does.
        suspect(namespace, Loss.Sign.DROPPED, assessment)
                .filter(loss -> loss.sign != Loss.Sign.DROPPED || loss.startMillis == loss.before.atMillis())
                .filter(loss -> !loss.wasDeleted())
                .ifPresent(loss -> {
                    loss.sign = Loss.Sign.DROPPED;
                    loss.startMillis = removal.atMillis();
                });
    }

    private Optional<Loss> suspect(Namespace namespace, Loss.Sign sign, Assessment assessment) {
        return holdings.find(namespace, assessment)
                .map(holding -> suspected.computeIfAbsent(
                        namespace,
                        unused -> new Loss(
                                namespace, holding, sign, assessment.now(), assessment.limit(AGE, namespace))));
    }

    private void searched(Removals removals, Assessment assessment) {
        serverAheadMillis = removals.serverAheadMillis();
        Loss loss = suspected.get(removals.probe().subject());
        if (loss != null && loss.search().equals(removals.probe())) {
            loss.logged = removals;
            loss.searchedMillis = assessment.now();
        }
    }

    @Override
    public void assess(Assessment assessment) {
        if (!inherited) {
            inherited = true;
            assessment
                    .openFindings()
                    .forEach(open -> listed.put(
                            requireNonNull(open.diagnosis().namespace()),
                            new Listing(
                                    open.startedMillis(),
                                    open.diagnosis().get(DOCUMENT_COUNT).orElse(0.0),
                                    open::diagnosis)));
        }
        bursts.advance().forEach(burst -> deletes.put(burst.place.subject(), burst));
        Map<Namespace, Verdict> verdicts = new HashMap<>();
        for (Loss loss : List.copyOf(suspected.values())) {
            if (isSettled(loss, assessment)) {
                suspected.remove(loss.namespace);
            } else {
                verdicts.put(loss.namespace, PENDING);
            }
        }
        for (Namespace namespace : List.copyOf(listed.keySet())) {
            verdicts.put(namespace, judgeListed(namespace, assessment));
        }
        assessment
                .metrics()
                .put(
                        LOST,
                        listed.values().stream().mapToDouble(Listing::documents).sum());
        judgeAll(verdicts, assessment);
    }

    /** A loss is judged whether or not its collection still exists. Any other is clear only while it is counted. */
    private static void judgeAll(Map<Namespace, Verdict> losses, Assessment assessment) {
        losses.forEach((namespace, verdict) -> {
            if (assessment.covers(namespace)) {
                assessment.judge(namespace, verdict);
            }
        });
        Optional<Catalog> catalog = assessment.read(Catalog.class).ifKnown();
        assessment.eachCollection(namespace -> losses.containsKey(namespace)
                        || catalog.filter(known -> known.rulesOut(namespace)).isPresent()
                ? Verdict.CLEAR
                : assessment.read(CollectionStats.class, namespace).whetherKnown());
    }

    /** One that is filled again fires a last time, to say how it ends. */
    private Verdict judgeListed(Namespace namespace, Assessment assessment) {
        Listing listing = requireNonNull(listed.get(namespace));
        Diagnosis diagnosis = listing.diagnosis().get();
        if (assessment.secondsSince(listing.sinceMillis()) > assessment.limit(LISTED, namespace)) {
            // Left to itself, a dropped collection's finding would end as one that went with its subject.
            assessment.conclude(diagnosis);
            listed.remove(namespace);
            return Verdict.CLEAR;
        }
        boolean refilled = countSince(namespace, listing.sinceMillis(), assessment)
                .filter(count -> count - diagnosis.get(LEFT).orElse(0.0) >= REFILLED_SHARE * listing.documents())
                .isPresent();
        if (refilled) {
            listed.remove(namespace);
        }
        return Verdict.firing(refilled ? Repair.seen(diagnosis) : diagnosis);
    }

    private static Optional<Double> countSince(Namespace namespace, long millis, Assessment assessment) {
        return assessment
                .read(CollectionStats.class, namespace)
                .ifKnown()
                .filter(stats -> stats.atMillis() >= millis)
                .map(stats -> stats.sum(CollectionStats.Part::ownedDocuments));
    }

    /** Lists a suspected loss or dismisses it, and returns false while it can do neither. */
    private boolean isSettled(Loss loss, Assessment assessment) {
        Namespace namespace = loss.namespace;
        double waited = assessment.secondsSince(loss.noticedMillis);
        if (loss.scratch
                || namespace.isEncryptionState()
                || loss.before.value() < assessment.limit(DOCUMENTS, namespace)
                || !assessment.covers(namespace)
                || waited > GIVEN_UP_SECONDS) {
            return close(loss, assessment);
        }
        Optional<Double> left = documentsLeft(loss, assessment);
        if (left.isEmpty() || !isEmptied(namespace, loss.before.value(), left.get(), assessment)) {
            // A shard dropped its copy after a move, or the collection was filled again at once.
            return left.isPresent() && waited > EXPLAINED_WITHIN_SECONDS;
        }
        loss.left = left.get();
        deletes.find(namespace).ifPresent(loss::deletedBy);
        boolean late = waited > EXPLAINED_WITHIN_SECONDS && assessment.streams().allReach(loss.noticedMillis);
        if (loss.holding.standing.use(loss.noticedMillis) == Standing.Use.NONE) {
            if (!loss.holding.watched) {
                assessment.missed(namespace, "it lost its documents before its use was known", UNKNOWN_FOR);
            }
            // One that was emptied can still be seen in use afterwards.
            return (late || loss.sign != Loss.Sign.EMPTIED) && close(loss, assessment);
        }
        if (assessment.secondsSince(loss.searchedMillis) >= SEARCHED_EVERY_SECONDS && waited >= 1) {
            assessment.askForDetail(loss.search());
        }
        if (isProved(loss, assessment)) {
            boolean named = !loss.appName().isEmpty() || (loss.sign != Loss.Sign.EMPTIED && loss.logged != null);
            return waited >= (named ? SETTLED_SECONDS : NAME_AWAITED_SECONDS) && list(loss, assessment);
        }
        if (late && !loss.isLogComplete() && originOf(loss, assessment) != BurstOrigin.Origin.OTHER) {
            assessment.missed(namespace, "its documents are gone, and no log or feed shows how", UNKNOWN_FOR);
        }
        return (late || loss.wasExpiry()) && close(loss, assessment);
    }

    private static Optional<Double> documentsLeft(Loss loss, Assessment assessment) {
        return assessment
                .read(Catalog.class)
                .ifKnown()
                .filter(catalog -> !catalog.collections().containsKey(loss.namespace))
                .map(without -> 0.0)
                .or(() -> countSince(
                        loss.namespace,
                        loss.sign == Loss.Sign.EMPTIED ? loss.before.atMillis() : loss.noticedMillis + 1,
                        assessment));
    }

    private boolean isProved(Loss loss, Assessment assessment) {
        boolean dropLogged = loss.isLogged(Removals.Means.DROP) || loss.isLogged(Removals.Means.DROP_DATABASE);
        if (loss.sign == Loss.Sign.EMPTIED && dropLogged && !loss.wasDeleted() && !loss.wasOneDelete()) {
            // It was dropped and made again while the feed was behind.
            loss.sign = Loss.Sign.UNLISTED;
        }
        return switch (loss.sign) {
            case DROPPED -> true;
            // A change stream does not show the drop of a time series, which cannot be renamed.
            case UNLISTED -> dropLogged || loss.holding.timeSeries;
            case EMPTIED -> !loss.wasExpiry() && (loss.wasOneDelete() || isToldByCounters(loss, assessment));
        };
    }

    private boolean isToldByCounters(Loss loss, Assessment assessment) {
        Burst burst = loss.deletes;
        return burst != null
                && originOf(loss, assessment) == BurstOrigin.Origin.FEW_OPERATIONS
                && (loss.tookFewOperations() || (!loss.isLogComplete() && burst.seconds() <= AT_ONCE_SECONDS));
    }

    private BurstOrigin.Origin originOf(Loss loss, Assessment assessment) {
        Burst burst = loss.deletes;
        return burst == null || !burst.ended ? BurstOrigin.Origin.NOT_YET_KNOWN : origin.of(burst, assessment);
    }

    private boolean list(Loss loss, Assessment assessment) {
        boolean critical = !loss.young && loss.holding.standing.use(loss.noticedMillis) == Standing.Use.PRESENT;
        // A delete that is still running goes on to empty what was left.
        listed.putIfAbsent(
                loss.namespace,
                new Listing(assessment.now(), loss.documents(), () -> diagnose(loss, critical, assessment)));
        return close(loss, assessment);
    }

    /** Whatever the collection holds from now on is new. */
    private boolean close(Loss loss, Assessment assessment) {
        holdings.forget(loss.namespace, new Point(assessment.now(), loss.left), assessment);
        return true;
    }

    private Diagnosis diagnose(Loss loss, boolean critical, Assessment assessment) {
        Namespace namespace = loss.namespace;
        countSince(namespace, loss.noticedMillis, assessment)
                .filter(count -> loss.sign == Loss.Sign.EMPTIED)
                .ifPresent(count -> loss.left = Math.min(loss.left, count));
        deletes.find(namespace)
                .filter(burst -> burst.startMillis <= loss.noticedMillis)
                .ifPresent(loss::deletedBy);
        String app = loss.appName();
        OplogReach.Reach reach = oplogs.of(loss.holding.shards, loss.startMillis);
        Optional<String> until =
                reach.untilMillis().stream().mapToObj(this::serverMinute).findFirst();
        return SPEC.diagnose(SPEC.id(namespace), critical ? CRITICAL : WARNING)
                .in(namespace)
                .alerts(AlertRule.AT_ONCE)
                .since(loss.startMillis)
                .paused(true)
                .endsAs(Outcome.NO_REPAIR_SEEN)
                .summary(whatHappened(loss, app) + (loss.isTimed() ? " at " : " some time after ")
                        + serverSecond(loss.startMillis) + ". " + whatTheOplogHolds(reach, assessment))
                .culprit(app)
                .headline(DOCUMENT_COUNT, loss.documents())
                .with(MEASURED_SHARE, loss.documents() / loss.before.value())
                .with(LEFT, loss.left)
                .with(OPERATION, loss.operation())
                .with(APP_NAME, app)
                .with(LOST_AT, serverSecond(loss.startMillis))
                .with(OPLOG_UNTIL, until.filter(time -> reach.known()).orElse(""))
                .with(NOTE, app.isEmpty() ? "The application is not known. The servers' log files may name it." : "")
                .confirmedBy(Confirm.on(namespace).code(".estimatedDocumentCount()"));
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

    private String whatTheOplogHolds(OplogReach.Reach reach, Assessment assessment) {
        if (!reach.known()) {
            return "How long the oplog reaches back to before that is not known.";
        }
        if (reach.untilMillis().isEmpty()) {
            return "The oplog reaches back to before that, and is not yet dropping entries.";
        }
        long until = reach.untilMillis().getAsLong();
        return until <= assessment.now()
                ? "The oplog no longer reaches back to before that."
                : "The oplog reaches back to before that until about " + serverMinute(until) + ".";
    }

    private String serverSecond(long millis) {
        return Instant.ofEpochMilli(millis + serverAheadMillis)
                .truncatedTo(ChronoUnit.SECONDS)
                .toString();
    }

    private String serverMinute(long millis) {
        return Instant.ofEpochMilli(millis + serverAheadMillis)
                .truncatedTo(ChronoUnit.MINUTES)
                .toString();
    }
}
