package io.mongowatch.engine.view;

import io.mongowatch.diagnose.query.IndexChooser;
import io.mongowatch.engine.EngineContext;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.IndexCommands;
import io.mongowatch.ledger.query.CollectionQueries;
import io.mongowatch.ledger.query.QueryLedger;
import io.mongowatch.ledger.query.QueryRecord;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.IndexProposal;
import io.mongowatch.model.sharding.ShardedCollection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Chooses a collection's indexes when they are asked for, and keeps the choice for a minute unless its grounds change.
 */
public final class IndexProposals {
    private static final long KEPT_MILLIS = 60_000;

    private final EngineContext context;
    private final Supplier<QueryLedger> ledger;
    private final Map<Namespace, Choice> choices = new HashMap<>();

    private record Choice(long atMillis, int revision, List<IndexProposal> proposals) {}

    public IndexProposals(EngineContext context, Supplier<QueryLedger> ledger) {
        this.context = context;
        this.ledger = ledger;
    }

    /** With redaction, one whose key may hold a map key is left out, since a cut key would build another index. */
    List<IndexProposal> of(Namespace namespace) {
        return all(namespace).stream().filter(this::canBeShown).map(this::shown).toList();
    }

    /** Why some may be missing, in sentences. */
    List<String> gaps(Namespace namespace) {
        long now = context.clock().millis();
        boolean waits = ledger.get().of(namespace).stream()
                .filter(collection -> stats(namespace).isPresent())
                .anyMatch(collection -> collection
                                .improvable(now)
                                .filter(record -> record.estimate().isEmpty())
                                .mapToDouble(record -> record.busyRatio(now))
                                .sum()
                        >= QueryLedger.LEAST_BUSY_RATIO);
        return Stream.of(
                        waits
                                ? "Indexes for some of its queries: its documents have not been sampled for those yet."
                                : "",
                        all(namespace).stream().allMatch(this::canBeShown)
                                ? ""
                                : "An index that is advised: its key has a path that --redact hides.")
                .filter(gap -> !gap.isEmpty())
                .toList();
    }

    private Optional<CollectionStats> stats(Namespace namespace) {
        return context.inventory().last(CollectionStats.class, namespace).filter(QueryLedger::takesAdvice);
    }

    private List<IndexProposal> all(Namespace namespace) {
        long now = context.clock().millis();
        choices.values().removeIf(choice -> now - choice.atMillis() > KEPT_MILLIS);
        return ledger.get()
                .of(namespace)
                .flatMap(collection -> stats(namespace)
                        .map(stats -> choices.compute(
                                namespace,
                                (unused, kept) -> kept != null && kept.revision() == collection.revision()
                                        ? kept
                                        : new Choice(now, collection.revision(), choose(collection, stats, now)))))
                .map(Choice::proposals)
                .orElse(List.of());
    }

    private List<IndexProposal> choose(CollectionQueries collection, CollectionStats stats, long now) {
        ShardedCollection sharded = context.inventory().sharded().get(collection.namespace);
        long from = Math.max(now - QueryRecord.HORIZON_MILLIS, collection.sinceMillis());
        double writes = collection.writes.in(from, now) / Math.max(1, (now - from) / 1000.0);
        return IndexChooser.choose(
                collection,
                new IndexChooser.Facts(stats.documents(), writes, sharded == null ? List.of() : sharded.keyFields()),
                now);
    }

    private boolean canBeShown(IndexProposal proposal) {
        return !context.settings().redact() || IndexCommands.isSayable(proposal.key());
    }

    private IndexProposal shown(IndexProposal proposal) {
        boolean keysKnown = CollectionGaps.knowsShardKeys(context.inventory());
        return new IndexProposal(
                proposal.namespace(),
                proposal.key(),
                proposal.name(),
                proposal.collation(),
                proposal.options(),
                proposal.replaces().stream()
                        .filter(name -> keysKnown)
                        .map(context::shownIndex)
                        .toList(),
                proposal.sizeBytes(),
                proposal.savedRatio(),
                proposal.upkeepRatio(),
                proposal.helped().stream()
                        .map(each -> new IndexProposal.Helped(
                                each.shapeId(),
                                context.settings().redact()
                                        ? Evidence.Query.withoutMapKeys(each.shape())
                                        : each.shape(),
                                each.examinedBefore(),
                                each.examinedAfter(),
                                each.weight()))
                        .toList());
    }
}
