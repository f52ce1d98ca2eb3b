package io.mongowatch.parse.operation;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Waits;
import io.mongowatch.parse.Reply;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.bson.BsonBinary;

/** Reads the rows of {@code $currentOp} about operations that stand still, and about what may hold them up. */
public final class WaitParser {
    private WaitParser() {}

    /** The queues of the shards on which something stands still, each shard with its holders. */
    public static Map<String, Waits.OnShard> blocks(
            List<Reply> queues, List<Reply> holders, Function<Reply, String> shardOf, Predicate<Namespace> watches) {
        // An operation keeps its count of prepare conflicts after it has got past them.
        Set<String> withPrepared =
                holders.stream().filter(row -> row.has("prepared")).map(shardOf).collect(Collectors.toSet());
        Map<String, Waits.OnShard> shards = new HashMap<>();
        queues.stream()
                .collect(Collectors.groupingBy(row -> shardOf.apply(row.child("_id"))))
                .forEach((shard, rows) -> {
                    // A queue for tickets by itself is load, and no block.
                    boolean blocked = rows.stream()
                            .anyMatch(row -> row.isTrue("still")
                                    && (!row.isTrue("forPrepared") || withPrepared.contains(shard)));
                    List<Waits.Queue> waiting = rows.stream()
                            .map(WaitParser::queue)
                            .filter(queue -> queue.waiting() + queue.exclusive() > 0 && watches.test(queue.namespace()))
                            .toList();
                    if (blocked && !waiting.isEmpty()) {
                        shards.put(
                                shard,
                                new Waits.OnShard(
                                        waiting,
                                        holders.stream()
                                                .filter(row ->
                                                        shardOf.apply(row).equals(shard))
                                                .map(WaitParser::holder)
                                                .toList()));
                    }
                });
        return shards;
    }

    /** For each donor's shard, the longest queue of writes to a sharded collection. The queues come longest first. */
    public static Map<String, Waits.OnShard> migrations(
            List<Reply> donors, List<Reply> queues, Predicate<Namespace> isSharded) {
        Map<String, Waits.OnShard> shards = new HashMap<>();
        for (Reply donor : donors) {
            Waits.Holder holder = new Waits.Holder(Waits.Kind.MIGRATION, "", "", "", donor.text("opid"), null, 0);
            queues.stream()
                    .filter(row -> row.text("_id", "shard").equals(donor.text("shard")))
                    .map(row -> new Waits.Queue(
                            Namespace.of(row.text("_id", "database"), row.text("_id", "collection")),
                            row.number("waiting"),
                            0,
                            0))
                    .filter(queue -> isSharded.test(queue.namespace()))
                    .findFirst()
                    .ifPresent(queue -> shards.putIfAbsent(
                            donor.text("shard"), new Waits.OnShard(List.of(queue), List.of(holder))));
        }
        return shards;
    }

    private static Waits.Queue queue(Reply row) {
        return new Waits.Queue(
                Namespace.parse(row.text("_id", "ns")),
                row.number("waiting"),
                row.number("exclusive"),
                row.number("micros") / 1e6);
    }

    private static Waits.Holder holder(Reply row) {
        boolean transaction = row.has("open");
        // A command such as renameCollection runs on admin, whatever it locks.
        boolean anywhere = transaction || row.isTrue("global") || row.text("ns").startsWith("admin.");
        Namespace locked = Namespace.parse(row.text("ns"));
        // A time series is locked under the name of its buckets, and a command may show no collection at all.
        boolean oneCollection = !anywhere
                && !row.isTrue("wholeDatabase")
                && !row.text("ns").matches("(?s).*\\.(\\$cmd|system\\.|tmp).*");
        return new Waits.Holder(
                kind(row),
                row.text("host"),
                anywhere ? "" : locked.database(),
                row.text("appName"),
                row.text("opid"),
                transaction
                                && row.value("lsid", "id") instanceof BsonBinary id
                                && row.value("lsid", "uid") instanceof BsonBinary user
                        ? new Waits.Session(
                                id.asUuid().toString(), Base64.getEncoder().encodeToString(user.getData()), (long)
                                        row.numberOr(0, "number"))
                        : null,
                row.numberOr(0, "micros") / 1e6,
                oneCollection ? locked.collection() : "",
                !transaction && !row.has("connectionId"));
    }

    private static Waits.Kind kind(Reply row) {
        if (!row.has("open")) {
            return row.text("desc").equals("fsyncLockWorker") ? Waits.Kind.FSYNC_LOCK : Waits.Kind.EXCLUSIVE_LOCK;
        }
        if (row.has("prepared")) {
            return Waits.Kind.PREPARED_TRANSACTION;
        }
        return row.isTrue("active") ? Waits.Kind.OPEN_TRANSACTION : Waits.Kind.IDLE_TRANSACTION;
    }
}
