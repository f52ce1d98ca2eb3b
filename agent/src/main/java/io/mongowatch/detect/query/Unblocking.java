package io.mongowatch.detect.query;

import static io.mongowatch.finding.Confirm.quote;

import io.mongowatch.model.operation.Waits;
import java.util.List;
import java.util.stream.Stream;

/**
 * What frees blocked operations. A finding is read minutes after it was written, when an operation's number or a
 * session may serve something else. So a command that ends anything first checks that it is still the same thing.
 */
final class Unblocking {
    private static final String GONE = " : \"Nothing was done: it has ended, or is not on this server.\"";

    private Unblocking() {}

    /** Takes the holders that could be the head of the chain. They are all locks, or all transactions. */
    static String remedy(List<Waits.Holder> heads, boolean sharded) {
        Waits.Holder head = heads.get(0);
        return switch (head.kind()) {
            case MIGRATION ->
                "No command ends a critical section safely. It waits for a majority in the recipient shard and in the "
                        + "config servers, so bring those back. Then keep the next from starting, until you run "
                        + "balancerStart: db.adminCommand({balancerStop: 1})";
            case PREPARED_TRANSACTION ->
                "Do not kill it: it may already be committed on another shard. It waits for its coordinator, so "
                        + "restore "
                        + "the primary and the majority of each shard that takes part. This lists the coordinators: "
                        + "db.currentOp({$all: true, desc: \"transaction coordinator\"}).inprog";
            case FSYNC_LOCK ->
                "Unlock " + head.host() + ". A backup that is still copying its files is then spoilt. Connect to that "
                        + "member, and run this until lockCount is 0: db.hello().msg !== \"isdbgrid\" && "
                        + exists("desc: \"fsyncLockWorker\", host: " + quote(head.host())) + " ? db.fsyncUnlock()"
                        + GONE;
            case EXCLUSIVE_LOCK -> forLocks(heads, sharded);
            case IDLE_TRANSACTION, OPEN_TRANSACTION -> forTransactions(heads);
        };
    }

    private static String forLocks(List<Waits.Holder> heads, boolean sharded) {
        Waits.Holder head = heads.get(0);
        List<String> opids = heads.stream()
                .map(each -> sharded ? quote(each.opid()) : each.opid())
                .toList();
        if (head.internal() || heads.size() > 1) {
            return (head.internal()
                            ? "The server itself holds the lock, and killing its own work is not safe. See what that is"
                            : "Several operations hold such a lock, so kill none on a guess. See what each has locked")
                    + ": db.currentOp({$all: true, opid: {$in: " + opids + "}}).inprog";
        }
        return "Kill the operation that holds the lock. It stops half way, and its application gets an error: "
                + exists("opid: " + opids.get(0) + ", host: " + quote(head.host()) + ", waitingForLock: false, $or: "
                        + "[\"Global\", \"Database\", \"Collection\"].map(level => ({[\"locks.\" + "
                        + "level]: {$in: [\"W\", \"R\"]}}))")
                + " ? db.killOp(" + opids.get(0) + ")" + GONE;
    }

    private static String forTransactions(List<Waits.Holder> heads) {
        List<Waits.Session> sessions = heads.stream()
                .flatMap(head -> Stream.ofNullable(head.session()))
                .toList();
        if (sessions.size() == 1) {
            Waits.Session only = sessions.get(0);
            return "End the transaction. All that it wrote is rolled back, and its application gets an error: "
                    + ending(quote(only.id()), quote(only.userHash()), Long.toString(only.transaction()));
        }
        String ending = ending(
                "\"${op.lsid.id}\"",
                "\"${op.lsid.uid.toString(\"base64\")}\"",
                "${op.transaction.parameters.txnNumber}");
        return "Any of " + heads.size()
                + " open transactions may be in the way, and the server does not say which. Ending the wrong one "
                + "rolls back its work and frees nothing, so ask their owners first. This ends none; it lists "
                + "each with "
                + "the command that would: db.currentOp({\"transaction.timeOpenMicros\": {$gte: "
                + "1e6}}).inprog.map(op => "
                + "({appName: op.appName, client: op.client_s ?? op.client, shard: op.shard, "
                + "seconds: op.transaction.timeOpenMicros / 1e6, endWith: `" + ending + "`}))";
    }

    /** Drivers reuse a session for one transaction after another, so its id alone could end an innocent one. */
    private static String ending(String id, String userHash, String number) {
        return exists("\"lsid.id\": UUID(" + id + "), \"transaction.parameters.txnNumber\": " + number
                        + ", \"transaction.timePreparedMicros\": null")
                + " ? db.adminCommand({killAllSessionsByPattern: [{lsid: {id: UUID(" + id + "), uid: BinData(0, "
                + userHash + ")}}]})" + GONE;
    }

    private static String exists(String conditions) {
        return "db.currentOp({" + conditions + "}).inprog.length > 0";
    }
}
