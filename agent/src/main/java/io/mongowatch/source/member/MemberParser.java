package io.mongowatch.source.member;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.parse.Reply;
import java.util.Optional;
import java.util.OptionalDouble;

/** Turns a member's replies into its status, whichever version it runs. */
public final class MemberParser {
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
                hostInfo.optional("extra", "maxOpenFiles"));
    }

    static boolean isPrimary(Reply status) {
        return !status.has("repl") || status.isTrue("repl", "isWritablePrimary");
    }

    private static Optional<MemberStatus.Oplog> oplog(Reply status, Reply size) {
        if (!status.has("oplog", "latestOptime") || !status.has("oplog", "earliestOptime")) {
            return Optional.empty();
        }
        double window = (status.millis("oplog", "latestOptime") - status.millis("oplog", "earliestOptime")) / 1000.0;
        boolean truncated = status.numberOr(0, "oplogTruncation", "truncateCount") > 0;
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
