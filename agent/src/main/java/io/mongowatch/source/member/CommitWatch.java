package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;
import static io.mongowatch.mongo.Commands.fields;

import io.mongowatch.model.member.CommitStall;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.member.MemberParser;
import io.mongowatch.parse.member.SetStatus;
import io.mongowatch.schedule.Priority;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Collectors;
import org.bson.BsonDocument;

/**
 * Times how long a primary's writes go without a majority. The distance between its newest write and the commit point
 * does not tell: after idle time it is large for an instant. So each reading marks the newest write, and the wait is
 * the age of the oldest mark that is still not committed.
 */
final class CommitWatch {
    private static final int MAX_MARKS = 256;

    /** Older servers do not time the wait for a majority. There it shows as a running write that holds no lock. */
    private static final BsonDocument WAITING_CLIENTS = BsonDocument.parse("""
            {$match: {active: true, connectionId: {$exists: true}, appName: {$ne: "mongowatch"},
              $or: [{waitForWriteConcernDurationMillis: {$gte: 1000}}, {waitingForFlowControl: true},
                {microsecs_running: {$gte: 1000000}, locks: {}, waitingForLock: false, $or: [
                  {op: {$in: ["insert", "update", "remove"]}}, {"command.writeConcern": {$exists: true}},
                  {"command.update": {$exists: true}}, {"command.delete": {$exists: true}},
                  {"command.findAndModify": {$exists: true}}, {"command.commitTransaction": {$exists: true}}]}]}}""");

    private static final BsonDocument FSYNC_LOCK = BsonDocument.parse("{$match: {desc: 'fsyncLockWorker'}}");
    private static final BsonDocument COUNTERS = Commands.serverStatus("wiredTiger", "shardingStatistics");

    private final ReplicaSet set;
    private final List<Mark> marks = new ArrayList<>();
    private long term;

    /** The time that finished waits for a write concern had taken, when this stall was first looked into. */
    private OptionalDouble waitedMillis = OptionalDouble.empty();

    private boolean clientsWaited;

    /** One reading: the primary's newest write, the commit point, and how far each member had got. */
    private record Mark(long atMillis, long newest, long committed, Map<String, Long> positions) {}

    CommitWatch(ReplicaSet set) {
        this.set = set;
    }

    /** Takes the next reading. It asks the servers for more only while writes are uncommitted, and never fails. */
    Future<Optional<CommitStall>> follow(long nowMillis, SetStatus status) {
        if (!status.isFromPrimary() || status.term() != term) {
            marks.clear();
        }
        term = status.term();
        marks.removeIf(mark -> mark.newest() <= status.committed());
        Optional<Mark> oldest = marks.stream().findFirst();
        if (marks.size() == MAX_MARKS) {
            marks.remove(MAX_MARKS / 2);
        }
        Map<String, Long> positions =
                status.members().stream().collect(Collectors.toMap(SetStatus.Member::name, SetStatus.Member::position));
        marks.add(new Mark(nowMillis, status.newest(), status.committed(), positions));
        if (oldest.isEmpty()) {
            waitedMillis = OptionalDouble.empty();
            clientsWaited = false;
            return Future.succeededFuture(Optional.empty());
        }
        Mark first = oldest.get();
        String primary = status.primary().orElseThrow();
        Future<CommitStall.Clients> clients = clients(set.gateway(primary, Priority.URGENT));
        List<Future<CommitStall.Voter>> voters = status.members().stream()
                .filter(member ->
                        !member.name().equals(primary) && member.votes() && member.position() < first.newest())
                .map(member -> hindrance(member, first).map(why -> new CommitStall.Voter(member.name(), why)))
                .toList();
        return Future.all(voters)
                .compose(asked -> clients)
                .map(hurt -> Optional.of(new CommitStall(
                        (nowMillis - first.atMillis()) / 1000.0,
                        first.committed() == status.committed(),
                        hurt,
                        voters.stream().map(Future::result).toList())));
    }

    private Future<CommitStall.Hindrance> hindrance(SetStatus.Member member, Mark first) {
        if (!member.state().up()) {
            return Future.succeededFuture(
                    member.state().silent() ? CommitStall.Hindrance.SILENT : CommitStall.Hindrance.DOWN);
        }
        if (member.delayed()) {
            return Future.succeededFuture(CommitStall.Hindrance.DELAYED);
        }
        boolean stopped = Objects.equals(first.positions().get(member.name()), member.position());
        CommitStall.Hindrance unlocked = stopped ? CommitStall.Hindrance.STOPPED : CommitStall.Hindrance.BEHIND;
        return runs(set.gateway(member.name(), Priority.URGENT), FSYNC_LOCK)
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
        return primary.admin(COUNTERS).map(MemberParser::writeConcernMillis).map(total -> {
            waitedMillis = OptionalDouble.of(waitedMillis.orElse(total));
            return total > waitedMillis.getAsDouble();
        });
    }

    private static Future<Boolean> runs(Gateway member, BsonDocument match) {
        BsonDocument options = doc("allUsers", true, "truncateOps", true);
        return member.operations(options, match, doc("$limit", 1), doc("$project", fields("opid")))
                .map(rows -> !rows.isEmpty());
    }
}
