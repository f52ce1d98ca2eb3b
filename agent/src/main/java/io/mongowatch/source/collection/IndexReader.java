package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.member.Roster;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads one collection's indexes from every data-bearing member, since each counts its own uses. The router gives the
 * primaries' rows, and the other members are asked directly. Where a shard refuses that, its secondaries are sought
 * through the router, which cannot reach a hidden one. Members are told apart by the name that each gives itself.
 */
final class IndexReader {
    private static final long REFUSED_MILLIS = 600_000;
    private static final long UNREACHABLE_MILLIS = 60_000;
    /** The router picks one of a shard's secondaries at random. */
    private static final int DRAWS_PER_MEMBER = 3;

    private static final int MAX_DRAWS = 15;

    private final SourceContext context;
    private final Map<String, Trouble> troubles = new BoundedMap<>(1000);

    /** A member that is left alone for a while, so that it fills no log and holds up no other collection. */
    private record Trouble(ServerError error, long untilMillis) {}

    IndexReader(SourceContext context) {
        this.context = context;
    }

    /** With the uses on every member that will say. */
    Future<IndexUse> read(Namespace namespace) {
        Visit visit = new Visit(namespace);
        return visit.askPrimaries()
                .compose(done -> visit.hasOnlyId() ? Future.<Void>succeededFuture() : visit.askOthers())
                .map(done -> visit.result())
                .compose(use -> use.hasPrefixes() ? withMultikey(use) : Future.succeededFuture(use));
    }

    /** With the primaries' definitions only. A login that may not count uses is given one shard's list. */
    Future<IndexUse> readDefinitions(Namespace namespace) {
        Visit visit = new Visit(namespace);
        return visit.askPrimaries()
                .recover(failure -> IndexList.read(context, namespace)
                        .onSuccess(specs -> visit.take(
                                "",
                                specs.stream()
                                        .map(spec -> new Reply(doc("spec", spec.bson(), "uses", 0, "countedMillis", 0)))
                                        .toList()))
                        .mapEmpty())
                .map(done -> visit.result());
    }

    private Future<IndexUse> withMultikey(IndexUse use) {
        Namespace namespace = use.subject();
        return context.ifAllowed(namespace, "listIndexes")
                .compose(allowed -> context.broadcast(namespace, IndexStats.catalogCommand(namespace)))
                .map(catalog -> IndexStats.withMultikey(use, catalog))
                .otherwise(use);
    }

    /** One reading of one collection. */
    private final class Visit {
        private final Namespace namespace;
        private final long beganMillis = context.now();
        private final Map<String, Map<String, List<Reply>>> rowsByShardAndHost = new TreeMap<>();
        private final Map<String, ServerError> errorsByShard = new HashMap<>();

        Visit(Namespace namespace) {
            this.namespace = namespace;
        }

        Future<Void> askPrimaries() {
            return context.ifAllowed(namespace, "indexStats")
                    .compose(allowed -> context.broadcast(namespace, IndexStats.command(namespace)))
                    .onSuccess(this::takeFromRouter)
                    .mapEmpty();
        }

        /** Nothing is ever advised about that index, so it is not worth a query to each member. */
        boolean hasOnlyId() {
            return copies().stream()
                    .flatMap(copy -> copy.rows().stream())
                    .allMatch(row -> row.text("spec", "name").equals("_id_"));
        }

        Future<Void> askOthers() {
            return SourceContext.inTurn(List.copyOf(rowsByShardAndHost.keySet()), this::askMembers)
                    .compose(done -> draw(0));
        }

        private Future<?> askMembers(String shard) {
            ReplicaSet set = context.replicaSets.get(shard);
            if (set == null) {
                return Future.succeededFuture();
            }
            // The primary has most likely answered through the router, so it comes last.
            List<String> hosts = new ArrayList<>(set.hosts());
            Collections.reverse(hosts);
            return SourceContext.inTurn(
                    hosts, host -> heard(shard) >= hosts.size() ? Future.succeededFuture() : ask(set, host));
        }

        private Future<?> ask(ReplicaSet set, String host) {
            Trouble trouble = troubles.get(host);
            if (trouble != null && context.now() < trouble.untilMillis()) {
                errorsByShard.put(set.shard, trouble.error());
                return Future.succeededFuture();
            }
            return set.gateway(host)
                    .list(namespace.database(), IndexStats.command(namespace))
                    .onSuccess(rows -> take(set.shard, rows))
                    .otherwise(failure -> {
                        ServerError error = ServerError.of(failure);
                        errorsByShard.put(set.shard, error);
                        if (error.code() != ServerError.NAMESPACE_NOT_FOUND) {
                            long rest = error.isRefusal() ? REFUSED_MILLIS : UNREACHABLE_MILLIS;
                            troubles.put(host, new Trouble(error, context.now() + rest));
                        }
                        return List.of();
                    });
        }

        private Future<Void> draw(int drawn) {
            int secondaries = rowsByShardAndHost.keySet().stream()
                    .flatMap(shard -> Stream.ofNullable(context.replicaSets.get(shard)))
                    .filter(set -> heard(set.shard) <= set.secondaries().size())
                    .mapToInt(set -> set.secondaries().size())
                    .max()
                    .orElse(0);
            if (!context.inventory.topology().isSharded()
                    || drawn >= Math.min(MAX_DRAWS, DRAWS_PER_MEMBER * secondaries)) {
                return Future.succeededFuture();
            }
            return context.readInBulk(
                            BackgroundBudget.Reader.SURVEY, namespace, IndexStats.command(namespace), all -> 0)
                    .onSuccess(this::takeFromRouter)
                    .transform(result -> result.succeeded() ? draw(drawn + 1) : Future.succeededFuture());
        }

        private void takeFromRouter(List<Reply> rows) {
            rows.stream().collect(Collectors.groupingBy(context::shardOf)).forEach(this::take);
        }

        void take(String shard, List<Reply> rows) {
            rowsByShardAndHost
                    .computeIfAbsent(shard, unused -> new TreeMap<>())
                    .putAll(rows.stream().collect(Collectors.groupingBy(row -> row.text("host"))));
        }

        private int heard(String shard) {
            return rowsByShardAndHost.getOrDefault(shard, Map.of()).size();
        }

        private List<IndexStats.Copy> copies() {
            boolean sharded = context.inventory.topology().isSharded();
            List<IndexStats.Copy> copies = new ArrayList<>();
            rowsByShardAndHost.forEach((shard, hosts) ->
                    hosts.forEach((host, rows) -> copies.add(new IndexStats.Copy(sharded ? shard : "", host, rows))));
            return copies;
        }

        IndexUse result() {
            List<Index> indexes = IndexStats.parse(copies()).stream()
                    .map(index -> context.shapes.hints.names(namespace, index) ? index.with(Index.Trait.HINTED) : index)
                    .toList();
            String uncounted = rowsByShardAndHost.keySet().stream()
                    .flatMap(shard -> uncounted(shard).stream())
                    .findFirst()
                    .orElse("");
            return new IndexUse(beganMillis, namespace, indexes, uncounted.intern(), false);
        }

        private Optional<String> uncounted(String shard) {
            if (context.inventory.topology().kind() == Topology.Kind.STANDALONE) {
                return Optional.empty();
            }
            Optional<Roster> roster =
                    context.inventory.last(Roster.class, new ShardId(shard)).filter(Roster::complete);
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
            return error.isRefusal() && context.inventory.topology().isSharded()
                    ? "the shard's own login needs the action indexStats, and from 8.0 on issueDirectShardOperations"
                    : error.reason();
        }
    }
}
