package io.mongowatch.engine.view;

import static io.mongowatch.model.Unit.COUNT;

import io.mongowatch.ledger.document.KnownExtremes;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.model.sharding.KeyProblems;
import io.mongowatch.model.sharding.ShardingMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Says what is not known about one collection. */
final class CollectionGaps {

    private CollectionGaps() {}

    static List<String> of(
            Inventory inventory, Namespace namespace, CollectionProfiles.Profile profile, KnownExtremes extremes) {
        String notYet = inventory.memory().pool(MemoryBudget.Share.PROFILES).dropped() > 0
                ? "not reached yet, or forgotten to stay within the memory limit"
                : "not reached yet";
        CollectionStats stats = inventory.last(CollectionStats.class, namespace).orElse(null);
        if (stats == null) {
            return List.of("Everything: "
                    + inventory.failure(CollectionStats.class, namespace).orElse(notYet) + ".");
        }
        if (inventory.collections().get(namespace) == Catalog.Type.TIMESERIES) {
            String contents = "Documents, arrays and indexes: it is a time series, which the server keeps in buckets.";
            return profile.measurements(stats).isPresent()
                    ? List.of(contents)
                    : List.of(
                            contents, "Measurements: too few were written since the server started to estimate them.");
        }
        List<String> gaps = new ArrayList<>();
        if (stats.isEncrypted()) {
            gaps.add("Reads: " + CollectionStats.WORK_WITHHELD + ".");
        }
        inventory
                .failure(CollectionStats.class, namespace)
                .ifPresent(reason -> gaps.add("The present size: " + reason + "."));
        Optional<String> failure =
                inventory.failure(SweepPass.class, namespace).or(() -> inventory.failure(Extremes.class, namespace));
        shortfall(extremes.sizeBasis(), failure, notYet)
                .or(() -> when(extremes.isLargestLost(), "those that were the largest have shrunk or been deleted"))
                .ifPresent(why -> gaps.add("The largest document: " + why + "."));
        shortfall(extremes.arrayBasis(), failure, notYet)
                .or(() -> when(extremes.isArrayLost(), "the one that was the longest has shrunk or been deleted"))
                .or(() -> when(extremes.array().deeper(), "some documents are nested too deeply to be searched"))
                .ifPresent(why -> gaps.add("The longest array: " + why + "."));
        if (profile.hasNewIndex) {
            gaps.add("Indexes: a new one has not been read yet.");
        }
        if (profile.indexes == null) {
            gaps.add("Indexes: "
                    + inventory
                            .failure(IndexUse.class, namespace)
                            .or(() -> failure)
                            .orElse(notYet) + ".");
        }
        if (profile.key == null && inventory.sharded().containsKey(namespace)) {
            gaps.add("The shard key: "
                    + inventory
                            .failure(KeyProblems.class, namespace)
                            .orElse("only check --until-done and shard-key try it")
                    + ".");
        }
        if (!knowsShardKeys(inventory)) {
            gaps.add("The shard key, and so which indexes could go: the config database has not been read.");
        }
        return gaps;
    }

    static boolean knowsShardKeys(Inventory inventory) {
        return !inventory.topology().isSharded()
                || inventory.last(ShardingMap.class, Subject.CLUSTER).isPresent();
    }

    /** Whether all has been read that an audit reads of such a collection. */
    static boolean isExamined(
            Inventory inventory, Namespace namespace, CollectionProfiles.Profile profile, KnownExtremes extremes) {
        Optional<Extremes.Reach> reach = extremes.sizeBasis().map(KnownExtremes.Basis::reach);
        return inventory
                .last(CollectionStats.class, namespace)
                .filter(stats -> inventory.collections().get(namespace) == Catalog.Type.TIMESERIES
                        || (profile.indexes != null
                                && reach.isPresent()
                                && (reach.get() == Extremes.Reach.ALL || stats.isGridFsChunks())))
                .isPresent();
    }

    private static Optional<String> when(boolean holds, String why) {
        return holds ? Optional.of(why) : Optional.empty();
    }

    private static Optional<String> shortfall(
            Optional<KnownExtremes.Basis> basis, Optional<String> failure, String notYet) {
        if (basis.isEmpty()) {
            return Optional.of(failure.orElse(notYet));
        }
        KnownExtremes.Basis found = basis.get();
        String seen = switch (found.reach()) {
            case ALL -> "";
            case SAMPLE -> "only a sample of " + COUNT.format(found.examined()) + " documents was read";
            case PART -> "only " + COUNT.format(found.examined()) + " documents were read";
        };
        return Optional.of(seen)
                .filter(text -> !text.isEmpty())
                .map(text -> text + failure.map(reason -> "; " + reason).orElse(""));
    }
}
