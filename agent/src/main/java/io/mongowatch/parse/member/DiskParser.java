package io.mongowatch.parse.member;

import io.mongowatch.model.Observation;
import io.mongowatch.model.Obstacle;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Topology;
import io.mongowatch.model.member.DiskUse;
import io.mongowatch.model.member.Volumes;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.cluster.TopologyParser;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads from {@code dbStats} how full the file system of a database is. */
public final class DiskParser {
    private static final Pattern IN_DATABASE_DIRECTORY = Pattern.compile("table:[^/]+/collection[-/]");

    private DiskParser() {}

    /** The disk of each shard's primary. */
    public static List<Observation> disks(long now, Topology topology, Reply stats) {
        return topology.shards().stream()
                .map(shard -> disk(now, new ShardId(shard.name()), topology.isSharded() ? partOf(shard, stats) : stats))
                .toList();
    }

    private static Observation disk(long now, ShardId shard, Reply stats) {
        return volume("", stats)
                .<Observation>map(volume -> new DiskUse(now, shard, volume.usedBytes(), volume.totalBytes()))
                .orElseGet(() -> new ReadFailure(
                        DiskUse.class, shard, "it does not report the size of its disk", Obstacle.WITHHELD));
    }

    /** A mongos lists each shard's answer under its connection string. */
    public static Reply partOf(Topology.Shard shard, Reply stats) {
        Reply raw = stats.child("raw");
        return raw.bson().keySet().stream()
                .filter(connection -> !Collections.disjoint(shard.hosts(), TopologyParser.hosts(connection)))
                .map(raw::child)
                .findFirst()
                .orElse(Reply.EMPTY);
    }

    /** Empty for a member that does not hold the database, and so reports zero. */
    public static Optional<Volumes.Volume> volume(String database, Reply stats) {
        return stats.numberOr(0, "fsTotalSize") > 0 && stats.has("fsUsedSize")
                ? Optional.of(requiredVolume(database, stats))
                : Optional.empty();
    }

    /** Fails the read if a figure is missing. */
    public static Volumes.Volume requiredVolume(String database, Reply stats) {
        return new Volumes.Volume(database, stats.number("fsUsedSize"), stats.number("fsTotalSize"));
    }

    /** A table's file name shows the layout, which saves the grant that reading the server's options takes. */
    public static boolean hasDirectoryPerDatabase(Reply table) {
        return IN_DATABASE_DIRECTORY.matcher(table.text("uri")).find();
    }
}
