package io.mongowatch.source;

import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.source.collection.CatalogPoll;
import io.mongowatch.source.collection.ShapePoll;
import io.mongowatch.source.collection.StatsPoll;
import io.mongowatch.source.collection.Sweep;
import io.mongowatch.source.member.MemberPoll;
import io.mongowatch.source.member.ReplicaSet;
import io.mongowatch.source.member.ReplicationPoll;
import io.mongowatch.source.operation.LogProbes;
import io.mongowatch.source.operation.OperationsPoll;
import io.mongowatch.source.sharding.BalancerPoll;
import io.mongowatch.source.sharding.Changelog;
import io.mongowatch.source.sharding.ReshardPoll;
import io.mongowatch.source.sharding.ShardingPoll;
import io.mongowatch.source.write.WriteFeed;
import io.mongowatch.source.write.changestream.Streams;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** All the cluster-wide reading that the watcher does. It lives from gaining the role to losing it. */
final class ClusterSources {
    private static final Duration OFTEN = ofSeconds(5);

    private final SourceContext context;
    private final List<PollSchedule> schedules = new ArrayList<>();
    private final Map<String, List<PollSchedule>> shardSchedules = new HashMap<>();
    private final Map<String, ReplicaSet> sets;
    private final @Nullable WriteFeed streams;

    ClusterSources(SourceContext context, BsonDocument comment, Map<String, ReplicaSet> sets) {
        this.context = context;
        this.sets = sets;
        Topology topology = context.inventory.topology();
        CatalogPoll catalog = new CatalogPoll(context);
        StatsPoll stats = new StatsPoll(context);
        every(ofSeconds(10), Source.DOCUMENTS, new AccessPoll(context));
        every(ofSeconds(2), Source.CATALOG, catalog).easedWhenQuiet();
        every(OFTEN, Source.COLLECTION_STATS, stats);
        every(OFTEN, Source.OPERATIONS, new OperationsPoll(context)).easedWhenQuiet();
        every(ofSeconds(2), Source.SWEEP, new Sweep(context));
        every(ofSeconds(2), Source.SAMPLES, new ShapePoll(context));
        if (topology.isSharded()) {
            Changelog changelog = new Changelog(context);
            every(OFTEN, Source.CHUNKS, new ShardingPoll(context)).easedWhenQuiet();
            every(OFTEN, Source.BALANCER, new BalancerPoll(context, changelog)).easedWhenQuiet();
            every(ofSeconds(3), Source.RESHARD, new ReshardPoll(context, changelog))
                    .easedWhenQuiet();
        } else {
            notApplicable("not a sharded cluster", Source.CHUNKS, Source.BALANCER, Source.RESHARD);
        }
        boolean standalone = topology.kind() == Topology.Kind.STANDALONE;
        if (standalone) {
            notApplicable("a standalone server has no oplog", Source.STREAM, Source.REPLICATION);
        }
        streams = standalone ? null : new Streams(context, comment, catalog, stats);
    }

    /** Follows shards as they come and go. */
    void reconcile() {
        Topology topology = context.inventory.topology();
        Map<String, List<String>> hosts = new HashMap<>();
        if (!context.configHosts.isEmpty()) {
            hosts.put("config", context.configHosts);
        }
        topology.shards().forEach(shard -> hosts.put(shard.name(), shard.hosts()));
        for (String shard : List.copyOf(sets.keySet())) {
            if (!hosts.containsKey(shard)) {
                sets.remove(shard);
                requireNonNull(shardSchedules.remove(shard)).forEach(PollSchedule::stop);
            }
        }
        context.clocks.retain(hosts.keySet());
        hosts.forEach((shard, seeds) ->
                sets.computeIfAbsent(shard, this::startPolling).seed(seeds));
        if (streams != null) {
            streams.reconcile();
        }
    }

    Future<Void> stop() {
        Stream.concat(schedules.stream(), shardSchedules.values().stream().flatMap(List::stream))
                .forEach(PollSchedule::stop);
        sets.clear();
        return streams == null ? Future.succeededFuture() : streams.stop();
    }

    private ReplicaSet startPolling(String shard) {
        ReplicaSet set = new ReplicaSet(context, shard);
        List<PollSchedule> polls = new ArrayList<>();
        polls.add(new PollSchedule(context, Source.MEMBERS, shard, OFTEN, set.screened(new MemberPoll(context, set)))
                .easedWhenQuiet());
        polls.add(new PollSchedule(context, Source.LOG, shard, ofSeconds(60), set.screened(LogProbes.access(set))));
        if (streams != null) {
            polls.add(new PollSchedule(
                            context, Source.REPLICATION, shard, OFTEN, set.screened(new ReplicationPoll(context, set)))
                    .easedWhenQuiet());
        }
        shardSchedules.put(shard, polls);
        return set;
    }

    private PollSchedule every(Duration interval, Source source, Poll poll) {
        PollSchedule schedule = new PollSchedule(context, source, "", interval, poll);
        schedules.add(schedule);
        return schedule;
    }

    private void notApplicable(String why, Source... sources) {
        Stream.of(sources)
                .forEach(source ->
                        context.emit(SourceHealth.lasting(source, "", SourceHealth.State.NOT_APPLICABLE, why)));
    }
}
