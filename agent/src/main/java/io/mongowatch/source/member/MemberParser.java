package io.mongowatch.source.member;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.mongo.Reply;
import java.util.stream.Stream;

/** Turns a member's replies into its status, whichever version it runs. */
public final class MemberParser {
    private MemberParser() {}

    public static MemberStatus parse(
            long now, String shard, String member, Reply status, Reply hostInfo, Reply oplogSize) {
        Reply engine = status.child("wiredTiger");
        Reply cache = engine.child("cache");
        Reply counters = status.child("opcounters");
        Reply process = status.child("extra_info");
        double historyFile = cache.number("history store table on-disk size");
        // The file never shrinks. Only 8.0 and later say how much of it is in use.
        double historyLive = engine.numberOr(historyFile, "historyStorageStats", "block-manager", "checkpoint size");
        double checkpointMillis = engine.numberOr(
                engine.number("transaction", "transaction checkpoint most recent time (msecs)"),
                "checkpoint",
                "most recent time (msecs)");
        return new MemberStatus(
                now,
                shard,
                member,
                MemberPoll.isPrimary(status),
                status.number("uptime"),
                new MemberStatus.Load(
                        Stream.of("insert", "query", "update", "delete")
                                .mapToDouble(counters::number)
                                .sum(),
                        (process.number("user_time_us") + process.number("system_time_us")) / 1e6,
                        status.number("metrics", "ttl", "deletedDocuments")),
                historyLive,
                oplog(status, oplogSize),
                new MemberStatus.Memory(
                        status.number("mem", "resident") * MIB,
                        hostInfo.number("system", "memLimitMB") * MIB,
                        cache.number("bytes currently in the cache"),
                        status.number("bucketCatalog", "memoryUsage"),
                        status.number("connections", "current")),
                new MemberStatus.Files(
                        status.number("catalogStats", "collections"),
                        engine.number("data-handle", "connection data handles currently active"),
                        engine.number("connection", "files currently open"),
                        hostInfo.number("extra", "maxOpenFiles"),
                        checkpointMillis / 1000));
    }

    private static MemberStatus.Oplog oplog(Reply status, Reply size) {
        double window = (status.millis("oplog", "latestOptime") - status.millis("oplog", "earliestOptime")) / 1000;
        double fill = size.number("size") / size.number("max");
        // Truncation waits for a checkpoint, so an overfull oplog shows a window that it is about to lose.
        boolean overfull = fill > 1 && status.numberOr(0, "oplogTruncation", "oplogMinRetentionHours") == 0;
        return new MemberStatus.Oplog(
                overfull ? window / fill : window,
                size.number("max"),
                fill >= 0.9 || (!(fill < 0.5) && status.number("oplogTruncation", "truncateCount") > 0));
    }
}
