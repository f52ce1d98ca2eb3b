package io.mongowatch.lab.month;

import static io.mongowatch.model.Unit.GIB;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Observation;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.Connections;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.DiskUse;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.model.member.Leadership;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.member.ShardRoute;
import io.mongowatch.model.member.Volumes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** What one run of the agent reads from the members of the replica sets. */
final class MemberPolls {
    private static final double MAX_CONNECTIONS = 1500;

    private final World world;
    private final Consumer<Observation> out;
    private final Map<MemberId, Standing> standings = new HashMap<>();

    private record Standing(int starts, boolean primary) {}

    MemberPolls(World world, Consumer<Observation> out) {
        this.world = world;
        this.out = out;
    }

    void announce() {
        for (ShardState shard : world.replicaSets()) {
            out.accept(new Roster(
                    new ShardId(shard.name),
                    shard.members.stream().map(member -> member.id).collect(Collectors.toSet()),
                    true));
            shard.members.forEach(member -> out.accept(new HostLimits(
                    member.id, OptionalDouble.of(ShardState.Member.MEMORY_BYTES), OptionalDouble.of(64_000))));
        }
    }

    private Connections connections(String host, double leaked) {
        double wanted = Math.rint(60 + 100 * world.surge + leaked);
        return new Connections(
                world.now,
                host,
                Math.min(wanted, MAX_CONNECTIONS),
                MAX_CONNECTIONS,
                OptionalDouble.of(Math.max(0, wanted - MAX_CONNECTIONS)));
    }

    void read() {
        out.accept(new Connections.OfRouter(connections("mongos:27017", 0)));
        for (ShardState shard : world.replicaSets()) {
            List<ReplicaStatus.Member> states = new ArrayList<>();
            double leastLag = Double.MAX_VALUE;
            for (ShardState.Member member : shard.members) {
                read(shard, member);
                states.add(new ReplicaStatus.Member(
                        member.id.host(),
                        member.up,
                        member.up ? OptionalDouble.of(member.lagSeconds) : OptionalDouble.empty()));
                leastLag = member.equals(shard.primary) ? leastLag : Math.min(leastLag, member.lagSeconds);
            }
            if (world.shards.contains(shard)) {
                out.accept(
                        new DiskUse(world.now, new ShardId(shard.name), world.diskUsedBytes(shard), World.DISK_BYTES));
            }
            out.accept(new ShardRoute(
                    world.now,
                    new ShardId(shard.name),
                    shard.electing ? OptionalLong.of(shard.lostMillis) : OptionalLong.empty(),
                    (int) states.stream().filter(ReplicaStatus.Member::up).count()));
            if (!shard.electing) {
                out.accept(new Leadership(
                        world.now, new ShardId(shard.name), shard.term, shard.primary.id.host(), shard.electionReason));
            }
            out.accept(new ReplicaStatus(
                    world.now, new ShardId(shard.name), !shard.electing, true, OptionalDouble.of(leastLag), states));
        }
    }

    private void read(ShardState shard, ShardState.Member member) {
        if (!member.up) {
            out.accept(new ReadFailure(MemberStatus.class, member.id, "it cannot be reached"));
            return;
        }
        Standing standing = new Standing(member.starts, member.equals(shard.primary));
        Standing before = standings.put(member.id, standing);
        if (before != null && !before.equals(standing)) {
            out.accept(new CounterReset(member.id, before.starts() != standing.starts()));
        }
        out.accept(new Volumes(
                world.now,
                member.id,
                standing.primary(),
                List.of(new Volumes.Volume(
                        "", world.shards.contains(shard) ? world.diskUsedBytes(shard) : 0, World.DISK_BYTES)),
                true));
        out.accept(new Connections.OfMember(member.id, connections(member.id.host(), member.leakedConnections)));
        Oplog oplog = shard.oplog;
        out.accept(new MemberStatus(
                world.now,
                member.id,
                standing.primary(),
                new MemberStatus.Load(
                        OptionalDouble.of(member.operations),
                        OptionalDouble.of(member.operations * 3e-4),
                        OptionalDouble.of(member.ttlDeletes)),
                OptionalDouble.of(4096 + shard.historyBytes),
                Optional.of(new MemberStatus.Oplog(
                        (world.now - oplog.oldestMillis()) / 1000.0,
                        OptionalDouble.of(oplog.maxBytes),
                        oplog.bytes() >= oplog.maxBytes / 2 ? MemberStatus.Fill.WRAPPED : MemberStatus.Fill.YOUNG)),
                new MemberStatus.Memory(
                        OptionalDouble.of(member.residentBytes),
                        OptionalDouble.of(6.0 * GIB),
                        OptionalDouble.of(0),
                        OptionalDouble.of(connections(member.id.host(), member.leakedConnections)
                                .used())),
                new MemberStatus.Files(
                        OptionalDouble.of(world.collections.size() + shard.unwatchedCollections),
                        OptionalDouble.of(150),
                        OptionalDouble.of(120),
                        OptionalDouble.of(0.4))));
    }
}
