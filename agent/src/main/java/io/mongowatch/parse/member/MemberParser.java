package io.mongowatch.parse.member;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.Answer;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Subject;
import io.mongowatch.model.member.Connections;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Collectors;
import org.bson.BsonTimestamp;

/** Turns a member's replies into its status, whichever version it runs. */
public final class MemberParser {
    /** How far back one member's oplog reaches, and whether it is known to be small beside the member's cache. */
    public record OplogExtent(long oldestClusterTime, boolean fitsCache) {}

    private MemberParser() {}

    public static MemberStatus parse(long now, MemberId member, Reply status, Reply oplogSize) {
        Reply engine = status.child("wiredTiger");
        Reply cache = engine.child("cache");
        // The file never shrinks. Only 8.0 and later say how much of it is in use.
        OptionalDouble history = either(
                engine.optional("historyStorageStats", "block-manager", "checkpoint size"),
                cache.optional("history store table on-disk size"));
        OptionalDouble checkpointMillis = either(
                engine.optional("checkpoint", "most recent time (msecs)"),
                engine.optional("transaction", "transaction checkpoint most recent time (msecs)"));
        return new MemberStatus(
                now,
                member,
                isPrimary(status),
                new MemberStatus.Load(
                        status.child("opcounters").sum("insert", "query", "update", "delete"),
                        times(1e-6, status.child("extra_info").sum("user_time_us", "system_time_us")),
                        status.optional("metrics", "ttl", "deletedDocuments")),
                history,
                oplog(status, oplogSize),
                new MemberStatus.Memory(
                        times((double) MIB, status.optional("mem", "resident")),
                        cache.optional("bytes currently in the cache"),
                        status.optional("bucketCatalog", "memoryUsage"),
                        status.optional("connections", "current")),
                new MemberStatus.Files(
                        status.optional("catalogStats", "collections"),
                        engine.optional("data-handle", "connection data handles currently active"),
                        engine.optional("connection", "files currently open"),
                        times(1e-3, checkpointMillis)));
    }

    public static HostLimits limits(MemberId member, Reply hostInfo) {
        return new HostLimits(
                member,
                times((double) MIB, hostInfo.optional("system", "memLimitMB")),
                hostInfo.optional("extra", "maxOpenFiles"),
                hostInfo.optional("system", "numCores"));
    }

    /** Empty if the status has no such section. A mongos has the same one. */
    public static Optional<Connections> connections(long now, String host, Reply status) {
        Reply counts = status.child("connections");
        return counts.sum("current", "available").stream()
                .filter(limit -> limit > 0)
                .mapToObj(limit ->
                        new Connections(now, host, counts.number("current"), limit, counts.optional("rejected")))
                .findFirst();
    }

    /** Takes a row for each application, with its number of connections. */
    public static Answer.ConnectionOwners owners(Subject server, List<Reply> rows) {
        return new Answer.ConnectionOwners(
                server,
                rows.stream()
                        .collect(Collectors.toMap(
                                row -> row.text("_id"), row -> row.number("connections"), Double::sum)));
    }

    public static String host(Reply status) {
        return status.text("host");
    }

    public static double uptimeSeconds(Reply status) {
        return status.number("uptime");
    }

    /** The time that all finished waits for a write concern have taken. */
    public static double writeConcernMillis(Reply status) {
        return status.number("metrics", "getLastError", "wtime", "totalMillis");
    }

    public static boolean hasOplog(Reply status) {
        return status.has("oplog");
    }

    public static boolean hasTruncatedOplog(Reply status) {
        return status.numberOr(0, "oplogTruncation", "truncateCount") > 0;
    }

    public static Optional<OplogExtent> oplogExtent(Reply status, Reply size) {
        double cacheBytes = status.numberOr(0, "wiredTiger", "cache", "maximum bytes configured");
        return status.value("oplog", "earliestOptime") instanceof BsonTimestamp oldest
                ? Optional.of(new OplogExtent(oldest.getValue(), size.numberOr(cacheBytes, "size") < cacheBytes / 2))
                : Optional.empty();
    }

    public static boolean isPrimary(Reply status) {
        // The diagnostic data of 4.4 has the older name.
        return !status.has("repl") || status.isTrue("repl", "isWritablePrimary") || status.isTrue("repl", "ismaster");
    }

    private static Optional<MemberStatus.Oplog> oplog(Reply status, Reply size) {
        if (!status.has("oplog", "latestOptime") || !status.has("oplog", "earliestOptime")) {
            return Optional.empty();
        }
        double window = (status.millis("oplog", "latestOptime") - status.millis("oplog", "earliestOptime")) / 1000.0;
        boolean truncated = hasTruncatedOplog(status);
        if (!size.has("size") || size.numberOr(0, "max") <= 0) {
            return Optional.of(new MemberStatus.Oplog(
                    window, OptionalDouble.empty(), truncated ? MemberStatus.Fill.WRAPPED : MemberStatus.Fill.UNKNOWN));
        }
        double fill = size.number("size") / size.number("max");
        // Truncation waits for a checkpoint, so an overfull oplog shows a window that it is about to lose.
        boolean overfull = fill > 1 && status.numberOr(0, "oplogTruncation", "oplogMinRetentionHours") == 0;
        return Optional.of(new MemberStatus.Oplog(
                overfull ? window / fill : window,
                size.optional("max"),
                fill >= 0.9 || (fill >= 0.5 && truncated) ? MemberStatus.Fill.WRAPPED : MemberStatus.Fill.YOUNG));
    }

    private static OptionalDouble either(OptionalDouble preferred, OptionalDouble older) {
        return preferred.isPresent() ? preferred : older;
    }

    private static OptionalDouble times(double factor, OptionalDouble value) {
        return value.stream().map(known -> known * factor).findFirst();
    }
}
