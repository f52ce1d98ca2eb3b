package io.mongowatch.detect.query;

import io.mongowatch.diagnose.query.Regression;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.IndexCommands;
import io.mongowatch.ledger.query.CollectionQueries;
import io.mongowatch.ledger.query.IndexLog;
import io.mongowatch.ledger.query.QueryRecord;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.operation.Shape;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * How to bring back a shape's earlier plan on this cluster.
 *
 * @param restore for mongosh, like the undoing; both are empty where there is no command, or it would hold a map key
 * @param words what it does and what to mind, in sentences
 */
record PlanRepair(String restore, String undo, String words) {
    private static final String COMPARE = " If the data has changed, the earlier plan may be no better now: look at the"
            + " query's page a minute later, and undo it if so. The lasting cure is"
            + " an index that fits the whole query; undo this once that is built.";

    /** The narrowest command comes first. */
    static PlanRepair of(Regression found, QueryRecord record, CollectionQueries collection, Topology topology) {
        IndexCommands commands = new IndexCommands(collection.namespace);
        List<Index.Field> key = found.before().key();
        Optional<IndexLog.Change> change = found.indexChange(collection);
        Optional<IndexUse> known = collection.indexes.known();
        Optional<Index> present = known.stream()
                .flatMap(use -> use.indexes().stream())
                .filter(index -> found.before().text().contains(Index.pattern(index.key())))
                .max(Comparator.comparing(index -> index.hasAny(Index.Trait.HIDDEN)));
        if (present.filter(index -> index.hasAny(Index.Trait.HIDDEN)).isPresent()) {
            String name = present.get().name();
            return either(
                    commands.onIndex("unhideIndex", name),
                    commands.onIndex("hideIndex", name),
                    "unhide its index, which takes effect at once",
                    "");
        }
        if (present.filter(index -> index.hasAny(Index.Trait.BUILDING)).isPresent()) {
            return new PlanRepair("", "", "Wait for the index of the earlier plan, which is being built.");
        }
        if (present.isEmpty() && known.isPresent() && !key.isEmpty()) {
            return rebuilding(key, record.shape(), commands, known.get().names());
        }
        if (change.filter(done -> done.act().removes()).isPresent()) {
            return present.isPresent()
                    ? new PlanRepair(
                            "",
                            "",
                            "Nothing more: the index of the earlier plan is"
                                    + " back, and this ends within a minute or two.")
                    : rebuilding(
                            change.get().index().key(),
                            record.shape(),
                            commands,
                            known.map(IndexUse::names).orElse(Set.of()));
        }
        boolean pins = !key.isEmpty() && IndexCommands.isSayable(key);
        if (pins && hasQuerySettings(topology) && record.serverHash().matches("[0-9A-F]{64}")) {
            return bySettings(collection.namespace, record.serverHash(), key);
        }
        Optional<CollectionQueries.Cached> cached = collection
                .cached(record.shape())
                .filter(entry -> pins && entry.hashes().stream().allMatch(hash -> hash.matches("[0-9A-F]{1,64}")));
        if (cached.isPresent()) {
            return byFilter(collection.namespace, cached.get().hashes(), key);
        }
        return known.stream()
                .flatMap(use -> use.indexes().stream())
                .filter(index -> change.filter(done -> done.index().name().equals(index.name()))
                        .isPresent())
                .filter(index ->
                        index.duty(List.of()).isEmpty() && !index.hasAny(Index.Trait.HINTED) && !topology.isSharded())
                .findFirst()
                .map(thief -> either(
                        commands.onIndex("hideIndex", thief.name()),
                        commands.onIndex("unhideIndex", thief.name()),
                        "hide the new index",
                        " Every query loses that index, and one that hints"
                                + " it fails, so search your code for its name first."))
                .orElse(new PlanRepair(
                        "",
                        "",
                        "Have the application name the index of plan_before"
                                + " in a hint, which is undone by taking the hint out."
                                + COMPARE));
    }

    private static boolean hasQuerySettings(Topology topology) {
        return topology.kind() != Topology.Kind.STANDALONE && topology.version().matches("([89]|\\d\\d)\\..*");
    }

    private static PlanRepair either(Optional<String> restore, Optional<String> undo, String what, String caution) {
        boolean both = restore.isPresent() && undo.isPresent();
        return new PlanRepair(
                both ? restore.get() : "",
                both ? undo.get() : "",
                "To restore the earlier plan, " + what
                        + (both
                                ? ": " + restore.get() + ". To undo that: " + undo.get() + "."
                                : ". The collection's page has its name.")
                        + caution);
    }

    /** Without its old options it refuses no write and expires no document, and serves the query as well. */
    private static PlanRepair rebuilding(
            List<Index.Field> key, Shape shape, IndexCommands commands, Set<String> taken) {
        String options = Index.options(key, shape.terms().collation(), taken);
        String caution = " The build adds load until it is done. If the index was unique,"
                + " partial or expired documents, use your own definition instead.";
        return IndexCommands.isSayable(key) && key.stream().noneMatch(Index.Field::isSpecial)
                ? either(
                        commands.createIfSayable(key, options),
                        commands.onIndex("dropIndex", Index.freeName(key, taken)),
                        "build its index again",
                        caution)
                : new PlanRepair(
                        "",
                        "",
                        "To restore the earlier plan, build the index of"
                                + " plan_before again, which is undone by dropping it."
                                + caution);
    }

    private static PlanRepair bySettings(Namespace namespace, String hash, List<Index.Field> key) {
        String hints = "{ns: {db: %s, coll: %s}, allowedIndexes: [%s]}"
                .formatted(Confirm.quote(namespace.database()), Confirm.quote(namespace.collection()), Index.json(key));
        return either(
                Optional.of("db.adminCommand({setQuerySettings: \"%s\", settings: {indexHints: %s}})"
                        .formatted(hash, hints)),
                Optional.of("db.adminCommand({removeQuerySettings: \"%s\"})".formatted(hash)),
                "pin this query to its index",
                " It holds on every member, and across restarts." + COMPARE);
    }

    /** The command takes the query from the server's own cache, since the agent keeps no values. */
    private static PlanRepair byFilter(Namespace namespace, List<String> hashes, List<Index.Field> key) {
        String restore = "(c => c.aggregate([{$planCacheStats: {}}]).toArray()"
                + ".filter(e => [%s].includes(e.planCacheShapeHash ?? e.queryHash))"
                + ".map(e => c.runCommand(\"planCacheSetFilter\", {...e.createdFromQuery, indexes: [%s]})))(%s)";
        String undo = "(c => c.runCommand(\"planCacheListFilters\").filters.filter(f =>"
                + " JSON.stringify(f.indexes) === JSON.stringify([%s])).map(({indexes,"
                + " ...query}) => c.runCommand(\"planCacheClearFilters\", query)))(%s)";
        String collection = Confirm.on(namespace).text();
        return either(
                Optional.of(restore.formatted(
                        hashes.stream().map(Confirm::quote).collect(Collectors.joining(", ")),
                        Index.json(key),
                        collection)),
                Optional.of(undo.formatted(Index.json(key), collection)),
                "set an index filter for this query",
                " It holds only on the present primaries, until they restart." + COMPARE);
    }
}
