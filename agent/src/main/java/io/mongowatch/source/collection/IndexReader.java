package io.mongowatch.source.collection;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.collection.ArrayPaths;
import io.mongowatch.parse.collection.IndexParser;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Servers;
import io.mongowatch.source.member.ReplicaSet;
import io.mongowatch.source.operation.Hints;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Reads one collection's indexes from every data-bearing member, since each counts its own uses. The router gives the
 * primaries' rows, and the other members are asked directly. Where a shard refuses that, its secondaries are sought
 * through the router, which cannot reach a hidden one. Members are told apart by the name that each gives itself.
 */
public final class IndexReader {
    private static final long REFUSED_MILLIS = 600_000;
    private static final long UNREACHABLE_MILLIS = 60_000;
    /** The router picks one of a shard's secondaries at random. */
    private static final int DRAWS_PER_MEMBER = 3;

    private static final int MAX_DRAWS = 15;
    private static final int CHECKED_DOCUMENTS = 300;

    private final EngineLink engine;
    private final Servers servers;
    private final CollectionReads reads;
    private final Hints hints;
    private final Map<String, Trouble> troubles = new BoundedMap<>(1000);

    /** A member that is left alone for a while, so that it fills no log and holds up no other collection. */
    private record Trouble(ServerError error, long untilMillis) {}

    public IndexReader(EngineLink engine, Servers servers, CollectionReads reads, Hints hints) {
        this.engine = engine;
        this.servers = servers;
        this.reads = reads;
        this.hints = hints;
    }

    /** With the uses on every member that will say. */
    public Future<IndexUse> read(Namespace namespace) {
        Visit visit = new Visit(namespace);
        return visit.askPrimaries()
                .compose(done -> visit.hasOnlyId() ? Future.<Void>succeededFuture() : visit.askOthers())
                .map(done -> visit.result())
                .compose(use -> use.hasPrefixes() ? withMultikey(use) : Future.succeededFuture(use));
    }

    /** Reads the existing indexes, and looks for arrays along the paths of a new one. Either part may be missing. */
    public Future<IndexCheck.Found> check(IndexCheck check) {
        return readDefinitions(check.subject())
                .map(Optional::of)
                .otherwise(Optional.empty())
                .compose(existing -> seekArrays(check)
                        .otherwise(Optional.empty())
                        .map(sample -> new IndexCheck.Found(engine.now(), check, existing, sample)));
    }

    private Future<Optional<IndexCheck.Sample>> seekArrays(IndexCheck check) {
        CollectionStats stats =
                engine.inventory().last(CollectionStats.class, check.subject()).orElse(null);
        if (check.paths().isEmpty() || stats == null || stats.isTimeSeries()) {
            return Future.succeededFuture(Optional.empty());
        }
        ArrayPaths paths = new ArrayPaths(check.paths());
        return reads.admitProbe(check.subject())
                .compose(read -> CheapSample.wholeOrDraw(read, stats, CHECKED_DOCUMENTS, paths.stages()))
                .map(found -> Optional.of(paths.parse(found)));
    }

    /** With the primaries' definitions only. A login that may not count uses is given one shard's list. */
    private Future<IndexUse> readDefinitions(Namespace namespace) {
        Visit visit = new Visit(namespace);
        return visit.askPrimaries()
                .recover(failure -> new Definitions(servers, reads)
                        .indexes(namespace)
                        .onSuccess(specs -> visit.take("", IndexParser.uncounted(specs)))
                        .mapEmpty())
                .map(done -> visit.result());
    }

    private Future<IndexUse> withMultikey(IndexUse use) {
        Namespace namespace = use.subject();
        return reads.ifAllowed(namespace, "listIndexes")
                .compose(allowed -> reads.describe(namespace, Aggregation.on(namespace, IndexParser.CATALOG_STAGES)))
                .map(catalog -> IndexParser.withMultikey(use, catalog))
                .otherwise(use);
    }

    /** One reading of one collection. */
    private final class Visit {
        private final Namespace namespace;
        private final long beganMillis = engine.now();
        private final Map<String, Map<String, List<Reply>>> rowsByShardAndHost = new TreeMap<>();
        private final Map<String, ServerError> errorsByShard = new HashMap<>();

        Visit(Namespace namespace) {
            this.namespace = namespace;
        }

        Future<Void> askPrimaries() {
            return reads.ifAllowed(namespace, "indexStats")
                    .compose(allowed -> reads.describe(namespace, Aggregation.on(namespace, IndexParser.STAGES)))
                    .onSuccess(this::takeFromRouter)
                    .mapEmpty();
        }

        /** Nothing is ever advised about that index, so it is not worth a query to each member. */
        boolean hasOnlyId() {
            return copies().stream()
                    .flatMap(copy -> copy.rows().stream())
                    .allMatch(row -> IndexParser.name(row).equals("_id_"));
        }

        Future<Void> askOthers() {
            return Steps.inTurn(List.copyOf(rowsByShardAndHost.keySet()), this::askMembers)
                    .compose(done -> draw(0));
        }

        private Future<?> askMembers(String shard) {
            ReplicaSet set = servers.replicaSet(shard).orElse(null);
            if (set == null) {
                return Future.succeededFuture();
            }
            // The primary has most likely answered through the router, so it comes last.
            List<String> hosts = new ArrayList<>(set.hosts());
            Collections.reverse(hosts);
            return Steps.inTurn(
                    hosts, host -> heard(shard) >= hosts.size() ? Future.succeededFuture() : ask(set, host));
        }

        private Future<?> ask(ReplicaSet set, String host) {
            Trouble trouble = troubles.get(host);
            if (trouble != null && engine.now() < trouble.untilMillis()) {
                errorsByShard.put(set.shard, trouble.error());
                return Future.succeededFuture();
            }
            return set.gateway(host, Priority.ROUTINE)
                    .list(namespace.database(), Aggregation.on(namespace, IndexParser.STAGES))
                    .onSuccess(rows -> take(set.shard, rows))
                    .otherwise(failure -> {
                        ServerError error = ServerError.of(failure);
                        errorsByShard.put(set.shard, error);
                        if (error.code() != ServerError.NAMESPACE_NOT_FOUND) {
                            long rest = error.isRefusal() ? REFUSED_MILLIS : UNREACHABLE_MILLIS;
                            troubles.put(host, new Trouble(error, engine.now() + rest));
                        }
                        return List.of();
                    });
        }

        private Future<Void> draw(int drawn) {
            int secondaries = rowsByShardAndHost.keySet().stream()
                    .flatMap(shard -> servers.replicaSet(shard).stream())
                    .filter(set -> heard(set.shard) <= set.secondaries().size())
                    .mapToInt(set -> set.secondaries().size())
                    .max()
                    .orElse(0);
            if (!engine.inventory().topology().isSharded()
                    || drawn >= Math.min(MAX_DRAWS, DRAWS_PER_MEMBER * secondaries)) {
                return Future.succeededFuture();
            }
            return reads.describeOnSecondaries(
                            BackgroundBudget.Reader.SURVEY, namespace, Aggregation.on(namespace, IndexParser.STAGES))
                    .onSuccess(this::takeFromRouter)
                    .transform(result -> result.succeeded() ? draw(drawn + 1) : Future.succeededFuture());
        }

        private void takeFromRouter(List<Reply> rows) {
            rows.stream().collect(Collectors.groupingBy(servers::shardOf)).forEach(this::take);
        }

        void take(String shard, List<Reply> rows) {
            rowsByShardAndHost
                    .computeIfAbsent(shard, unused -> new TreeMap<>())
                    .putAll(rows.stream().collect(Collectors.groupingBy(row -> row.text("host"))));
        }

        private int heard(String shard) {
            return rowsByShardAndHost.getOrDefault(shard, Map.of()).size();
        }

        private List<IndexParser.Copy> copies() {
            boolean sharded = engine.inventory().topology().isSharded();
            List<IndexParser.Copy> copies = new ArrayList<>();
            rowsByShardAndHost.forEach((shard, hosts) ->
                    hosts.forEach((host, rows) -> copies.add(new IndexParser.Copy(sharded ? shard : "", host, rows))));
            return copies;
        }

        IndexUse result() {
            List<Index> indexes = IndexParser.parse(copies()).stream()
                    .map(index -> hints.names(namespace, index) ? index.with(Index.Trait.HINTED) : index)
                    .toList();
            String uncounted = rowsByShardAndHost.keySet().stream()
                    .flatMap(shard -> uncounted(shard).stream())
                    .findFirst()
                    .orElse("");
            return new IndexUse(beganMillis, namespace, indexes, uncounted.intern(), false);
        }

        private Optional<String> uncounted(String shard) {
            if (engine.inventory().topology().kind() == Topology.Kind.STANDALONE) {
                return Optional.empty();
            }
            Optional<Roster> roster =
                    engine.inventory().last(Roster.class, new ShardId(shard)).filter(Roster::complete);
            if (roster.isEmpty()) {
                return Optional.of("the configuration of " + shard + ", which names its hidden members, was not read");
            }
            int members = roster.get().members().size();
            ServerError error = errorsByShard.get(shard);
            String why = error == null ? "" : " (" + reason(error) + ")";
            return Optional.of(
                            "only " + heard(shard) + " of the " + members + " members of " + shard + " answered" + why)
                    .filter(text -> heard(shard) < members);
        }

        private String reason(ServerError error) {
            return error.isRefusal() && engine.inventory().topology().isSharded()
                    ? "the shard's own login needs the action indexStats, and from 8.0 on issueDirectShardOperations"
                    : error.reason();
        }
    }
}
