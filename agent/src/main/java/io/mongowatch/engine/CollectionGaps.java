package io.mongowatch.engine;

import static io.mongowatch.model.Unit.COUNT;

import io.mongowatch.model.Inventory;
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
import org.jspecify.annotations.Nullable;

/** Says what is not known about one collection. */
final class CollectionGaps {

    private CollectionGaps() {}

    static List<String> of(
            Inventory inventory, Namespace namespace, CollectionProfiles.Profile profile, String notYet) {
        if (inventory.last(CollectionStats.class, namespace).isEmpty()) {
            return List.of("Everything: "
                    + inventory.failure(CollectionStats.class, namespace).orElse(notYet) + ".");
        }
        if (inventory.collections().get(namespace) == Catalog.Type.TIMESERIES) {
            return List.of(
                    "Documents, arrays and indexes: it is a time series, whose documents are the server's buckets.");
        }
        List<String> gaps = new ArrayList<>();
        inventory
                .failure(CollectionStats.class, namespace)
                .ifPresent(reason -> gaps.add("The present size: " + reason + "."));
        Optional<String> failure =
                inventory.failure(SweepPass.class, namespace).or(() -> inventory.failure(Extremes.class, namespace));
        shortfall(profile.bySize, failure, notYet).ifPresent(why -> gaps.add("The largest document: " + why + "."));
        shortfall(profile.byArray, failure, notYet).ifPresent(why -> gaps.add("The longest array: " + why + "."));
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
    static boolean isExamined(Inventory inventory, Namespace namespace, CollectionProfiles.Profile profile) {
        return inventory.last(CollectionStats.class, namespace).isPresent()
                && (inventory.collections().get(namespace) == Catalog.Type.TIMESERIES
                        || (profile.indexes != null
                                && profile.bySize != null
                                && (profile.bySize.reach() == Extremes.Reach.ALL || namespace.isGridFsChunks())));
    }

    private static Optional<String> shortfall(@Nullable Extremes found, Optional<String> failure, String notYet) {
        if (found == null) {
            return Optional.of(failure.orElse(notYet));
        }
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
