package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.member.CommitStall;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;

/**
 * Times how long a primary's writes go without a majority. The distance between its newest write and the commit point
 * does not tell: after idle time it is large for an instant. So each reading marks the newest write, and the wait is
 * the age of the oldest mark that is still not committed.
 */
final class CommitWatch {
    private static final int MAX_MARKS = 256;

    /** Older servers do not time that wait. There it shows as a write that still runs, and holds no lock. */
    private static final BsonDocument WAITING_CLIENTS = BsonDocument.parse("""
            {$match: {active: true, connectionId: {$exists: true}, appName: {$ne: "mongowatch"},
              $or: [{waitForWriteConcernDurationMillis: {$gte: 1000}}, {waitingForFlowControl: true},
                {microsecs_running: {$gte: 1000000}, locks: {}, waitingForLock: false, $or: [
                  {op: {$in: ["insert", "update", "remove"]}}, {"command.writeConcern": {$exists: true}},
                  {"command.update": {$exists: true}}, {"command.delete": {$exists: true}},
                  {"command.findAndModify": {$exists: true}}, {"command.commitTransaction": {$exists: true}}]}]}}""");

    private static final BsonDocument FSYNC_LOCK = BsonDocument.parse("{$match: {desc: 'fsyncLockWorker'}}");
    private static final BsonDocument COUNTERS = BsonDocument.parse("""
            {serverStatus: 1, wiredTiger: 0, locks: 0, tcmalloc: 0, network: 0, shardingStatistics: 0,
              metrics: {commands: false, aggStageCounters: false, operatorCounters: false}}""");

    private final ReplicaSet set;
    private final List<Mark> marks = new ArrayList<>();
    private double term;

    /** The time that finished waits for a write concern had taken, when this stall was first looked into. */
    private OptionalDouble waitedMillis = OptionalDouble.empty();

    private boolean clientsWaited;

    /** One reading: the primary's newest write, the commit point, and how far each member had got. */
    private record Mark(long atMillis, long newest, long committed, Map<String, Long> positions) {}

    CommitWatch(ReplicaSet set) {
        this.set = set;
    }

    /** Takes the next reading. It asks the servers for more only while writes are uncommitted, and never fails. */
    Future<Optional<CommitStall>> follow(ReplicaStatus parsed, Reply status, Reply config) {
        Optional<String> primary = status.children("members").stream()
                .filter(member ->
                        member.isTrue("self") && member.text("stateStr").equals("PRIMARY"))
                .map(member -> member.text("name"))
                .findFirst();
        if (primary.isEmpty() || status.numberOr(0, "term") != term) {
            marks.clear();
        }
        term = status.numberOr(0, "term");
        Mark now = mark(parsed.atMillis(), status);
        marks.removeIf(mark -> mark.newest() <= now.committed());
        Optional<Mark> oldest = marks.stream().findFirst();
        if (marks.size() == MAX_MARKS) {
            marks.remove(MAX_MARKS / 2);
        }
        marks.add(now);
        if (primary.isEmpty() || oldest.isEmpty()) {
            waitedMillis = OptionalDouble.empty();
            clientsWaited = false;
            return Future.succeededFuture(Optional.empty());
        }
        Mark first = oldest.get();
        Future<CommitStall.Clients> clients = clients(set.gateway(primary.get()).urgently());
        List<Future<CommitStall.Voter>> voters = parsed.members().stream()
                .filter(member -> !member.name().equals(primary.get())
                        && settings(member, config).numberOr(1, "votes") > 0
                        && now.positions().getOrDefault(member.name(), 0L) < first.newest())
                .map(member ->
                        hindrance(member, config, first, now).map(why -> new CommitStall.Voter(member.name(), why)))
                .toList();
        return Future.all(voters)
                .compose(asked -> clients)
                .map(hurt -> Optional.of(new CommitStall(
                        (now.atMillis() - first.atMillis()) / 1000.0,
                        first.committed() == now.committed(),
                        hurt,
                        voters.stream().map(Future::result).toList())));
    }

    private static Mark mark(long atMillis, Reply status) {
        // A write counts toward the majority once it is in the member's journal.
        Map<String, Long> positions = status.children("members").stream()
                .collect(Collectors.toMap(
                        member -> member.text("name"),
                        member -> position(member.child(member.has("optimeDurable") ? "optimeDurable" : "optime"))));
        return new Mark(
                atMillis,
                position(status.child("optimes", "appliedOpTime")),
                position(status.child("optimes", "lastCommittedOpTime")),
                positions);
    }

    private static long position(Reply optime) {
        return optime.value("ts") instanceof BsonTimestamp time ? time.getValue() : 0;
    }

    private static Reply settings(ReplicaStatus.Member member, Reply config) {
        return Reply.first(config.children("members").stream()
                .filter(each -> each.text("host").equals(member.name()))
                .toList());
    }

    private Future<CommitStall.Hindrance> hindrance(ReplicaStatus.Member member, Reply config, Mark first, Mark now) {
        if (!member.up()) {
            return Future.succeededFuture(member.silent() ? CommitStall.Hindrance.SILENT : CommitStall.Hindrance.DOWN);
        }
        if (settings(member, config).numberOr(0, "secondaryDelaySecs") > 0) {
            return Future.succeededFuture(CommitStall.Hindrance.DELAYED);
        }
        CommitStall.Hindrance unlocked = Objects.equals(
                        first.positions().get(member.name()), now.positions().get(member.name()))
                ? CommitStall.Hindrance.STOPPED
                : CommitStall.Hindrance.BEHIND;
        return runs(set.gateway(member.name()).urgently(), FSYNC_LOCK)
                .map(locked -> locked ? CommitStall.Hindrance.LOCKED : unlocked)
                .otherwise(unlocked);
    }

    private Future<CommitStall.Clients> clients(Gateway primary) {
        Future<Boolean> hurt = clientsWaited
                ? Future.succeededFuture(true)
                : runs(primary, WAITING_CLIENTS)
                        .compose(waiting -> waiting ? Future.succeededFuture(true) : haveGivenUp(primary));
        return hurt.onSuccess(seen -> clientsWaited = seen)
                .map(seen -> seen ? CommitStall.Clients.WAITING : CommitStall.Clients.NONE_SEEN)
                .otherwise(CommitStall.Clients.UNKNOWN);
    }

    /** A client with a short time limit is seldom caught waiting, but the server sums the waits that have ended. */
    private Future<Boolean> haveGivenUp(Gateway primary) {
        return primary.admin(COUNTERS.clone()).map(status -> {
            double total = status.number("metrics", "getLastError", "wtime", "totalMillis");
            waitedMillis = OptionalDouble.of(waitedMillis.orElse(total));
            return total > waitedMillis.getAsDouble();
        });
    }

    private static Future<Boolean> runs(Gateway member, BsonDocument match) {
        return member.list(
                        "admin",
                        Commands.aggregate(
                                1,
                                doc("$currentOp", doc("allUsers", true, "truncateOps", true)),
                                match,
                                doc("$limit", 1),
                                doc("$project", doc("opid", 1))))
                .map(rows -> !rows.isEmpty());
    }
}
