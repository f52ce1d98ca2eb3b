package io.mongowatch.detect.write;

import static java.time.Duration.ofMinutes;

import io.mongowatch.detect.Assessment;
import io.mongowatch.ledger.write.BulkWrites;
import io.mongowatch.ledger.write.Burst;
import io.mongowatch.ledger.write.ServerCounts.Origin;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.write.CollectionRemoval;
import io.mongowatch.model.write.Removals;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Suspects a loss when a large collection's count falls or its name goes, and then proves or dismisses it. */
final class LossInquiries {
    static final int MAX_LOSSES = 500;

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

    final Holdings holdings;

    /** The latest burst of deletes from each collection. */
    private final SubjectMap<Namespace, Burst> deletes;

    /** A plain map, since a loss must outlast its collection. */
    private final Map<Namespace, Loss> suspected = new BoundedMap<>(MAX_LOSSES);

    LossInquiries(SubjectMaps memory) {
        holdings = new Holdings(memory);
        deletes = memory.cache(burst -> Burst.SIZE_BYTES);
    }

    void counted(CollectionStats stats, Assessment assessment) {
        Namespace namespace = stats.namespace();
        holdings.take(stats, assessment.limit(DataLoss.DOCUMENTS, namespace), assessment)
                .ifPresent(holding -> {
                    if (isEmptied(namespace, holding.before.value(), holding.count.value(), assessment)) {
                        suspect(namespace, Loss.Sign.EMPTIED, assessment);
                    }
                });
    }

    private static boolean isEmptied(Namespace namespace, double before, double left, Assessment assessment) {
        return before - left >= assessment.limit(DataLoss.SHARE, namespace) * before;
    }

    void removed(CollectionRemoval removal, Assessment assessment) {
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

    void catalogued(Catalog catalog, Assessment assessment) {
        holdings.take(catalog, assessment).forEach(namespace -> suspect(namespace, Loss.Sign.UNLISTED, assessment));
    }

    private Optional<Loss> suspect(Namespace namespace, Loss.Sign sign, Assessment assessment) {
        return holdings.find(namespace, assessment)
                .map(holding -> suspected.computeIfAbsent(
                        namespace,
                        unused -> new Loss(
                                namespace,
                                holding,
                                sign,
                                assessment.now(),
                                assessment.limit(DataLoss.AGE, namespace))));
    }

    void searched(Removals removals, Assessment assessment) {
        Loss loss = suspected.get(removals.probe().subject());
        if (loss != null && loss.search().equals(removals.probe())) {
            loss.logged = removals;
            loss.searchedMillis = assessment.now();
        }
    }

    Set<Namespace> suspects() {
        return suspected.keySet();
    }

    /** Takes each inquiry a step further, and returns the losses that are proved now. */
    List<Loss> pursue(Assessment assessment) {
        for (Burst burst : assessment.ledger(BulkWrites.SPEC).bursts()) {
            if (burst.place().delete()
                    && holdings.find(burst.subject(), assessment).isPresent()) {
                deletes.put(burst.subject(), burst);
            }
        }
        List<Loss> settled = List.copyOf(suspected.values()).stream()
                .filter(loss -> isSettled(loss, assessment))
                .toList();
        settled.forEach(loss -> suspected.remove(loss.namespace));
        return settled.stream().filter(loss -> loss.provedMillis != 0).toList();
    }

    /** A delete that is still running goes on to empty what was left. */
    void update(Loss loss, Assessment assessment) {
        countSince(loss.namespace, loss.noticedMillis, assessment)
                .filter(count -> loss.sign == Loss.Sign.EMPTIED)
                .ifPresent(count -> loss.left = Math.min(loss.left, count));
        deletes.find(loss.namespace)
                .filter(burst -> burst.startMillis() <= loss.noticedMillis)
                .ifPresent(loss::deletedBy);
    }

    static Optional<Double> countSince(Namespace namespace, long millis, Assessment assessment) {
        return assessment
                .read(CollectionStats.class, namespace)
                .ifKnown()
                .filter(stats -> stats.atMillis() >= millis)
                .map(stats -> stats.sum(CollectionStats.Part::ownedDocuments));
    }

    /** Proves a suspected loss or dismisses it, and returns false while it can do neither. */
    private boolean isSettled(Loss loss, Assessment assessment) {
        Namespace namespace = loss.namespace;
        double waited = assessment.secondsSince(loss.noticedMillis);
        if (loss.scratch
                || namespace.isEncryptionState()
                || loss.before.value() < assessment.limit(DataLoss.DOCUMENTS, namespace)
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
        loss.use = loss.holding.standing.use(loss.noticedMillis);
        if (loss.use == Standing.Use.NONE) {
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
            return waited >= (named ? SETTLED_SECONDS : NAME_AWAITED_SECONDS) && prove(loss, assessment);
        }
        if (late && !loss.isLogComplete() && originOf(loss, assessment) != Origin.OTHER) {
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

    private static boolean isProved(Loss loss, Assessment assessment) {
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

    private static boolean isToldByCounters(Loss loss, Assessment assessment) {
        Burst burst = loss.deletes;
        return burst != null
                && originOf(loss, assessment) == Origin.FEW_OPERATIONS
                && (loss.tookFewOperations() || (!loss.isLogComplete() && burst.seconds() <= AT_ONCE_SECONDS));
    }

    private static Origin originOf(Loss loss, Assessment assessment) {
        return loss.deletes == null
                ? Origin.NOT_YET_KNOWN
                : assessment.ledger(BulkWrites.SPEC).counts().originOf(loss.deletes);
    }

    private boolean prove(Loss loss, Assessment assessment) {
        loss.provedMillis = assessment.now();
        return close(loss, assessment);
    }

    /** Whatever the collection holds from now on is new. */
    private boolean close(Loss loss, Assessment assessment) {
        holdings.forget(loss.namespace, new Point(assessment.now(), loss.left), assessment);
        return true;
    }
}
