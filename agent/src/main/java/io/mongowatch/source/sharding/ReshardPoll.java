package io.mongowatch.source.sharding;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.sharding.Reshards;
import io.mongowatch.mongo.Commands;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.member.DiskPoll;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Follows reshards. The phase comes from the config database, because mongos does not list the coordinator. */
public final class ReshardPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("reshard")
            .offers(Reshards.class)
            .needs(Grant.Resource.CONFIG, "find")
            .needs(Grant.Resource.CLUSTER, "inprog")
            .uses(Grant.Resource.DATABASES, "dbStats")
            .onlyWhenSharded()
            .easedWhenQuiet()
            .polled(ofSeconds(3), ReshardPoll::new);

    private static final List<String> RECIPIENT_STATES = List.of(
            "awaiting-fetch-timestamp",
            "creating-collection",
            "cloning",
            "building-index",
            "applying",
            "strict-consistency",
            "done");
    private static final double DISK_FACTOR = 1.2;
    private static final double CAUGHT_UP_ENTRIES = 1000;

    /** A server's time is read a little differently at each poll. */
    private static final long SAME_COMMIT_MILLIS = 1000;

    private final SourceContext context;
    private final Changelog changelog;
    private final Map<Namespace, Reshards.Committed> committed = new BoundedMap<>(100);

    ReshardPoll(SourceContext context) {
        this.context = context;
        this.changelog = new Changelog(context);
    }

    @Override
    public Future<String> read() {
        List<Reshards.Running> running = new ArrayList<>();
        // A quiesced reshard is over; its document only lingers for a retrying client.
        return context.router()
                .list(
                        "config",
                        doc(
                                "find",
                                "reshardingOperations",
                                "filter",
                                doc("state", doc("$nin", array("quiesced", "done"))),
                                "projection",
                                doc("ns", 1, "state", 1, "donorShards", 1, "recipientShards.id", 1, "provenance", 1),
                                "limit",
                                20))
                .compose(coordinators -> SourceContext.inTurn(
                        coordinators.stream()
                                .filter(entry -> context.tuning().watches(Namespace.parse(entry.text("ns"))))
                                .toList(),
                        entry -> describe(entry).onSuccess(running::add)))
                // Read second, so that a reshard which has just left the list is already logged as aborted.
                .compose(done -> changelog.refresh())
                .compose(done -> readNewKeys(running))
                .map(done -> {
                    context.emit(
                            new Reshards(context.now(), running, changelog.aborted(), List.copyOf(committed.values())));
                    return "";
                });
    }

    /** The routing table is polled too seldom to have the key of a reshard that has only just ended. */
    private Future<Void> readNewKeys(List<Reshards.Running> running) {
        List<Map.Entry<Namespace, Long>> unread = changelog.committedMillis().entrySet().stream()
                .filter(commit ->
                        running.stream().noneMatch(each -> each.namespace().equals(commit.getKey())))
                .filter(commit -> Optional.ofNullable(committed.get(commit.getKey()))
                        .filter(known -> commit.getValue() - known.atMillis() < SAME_COMMIT_MILLIS)
                        .isEmpty())
                .toList();
        return SourceContext.inTurn(
                unread,
                commit -> context.router()
                        .first(
                                "config",
                                doc(
                                        "find",
                                        "collections",
                                        "filter",
                                        doc("_id", commit.getKey().toString()),
                                        "projection",
                                        doc("key", 1, "unsplittable", 1)))
                        .onSuccess(entry -> committed.put(
                                commit.getKey(),
                                new Reshards.Committed(commit.getKey(), commit.getValue(), keyOf(entry)))));
    }

    private static String keyOf(Reply collection) {
        Reply key = collection.isTrue("unsplittable") ? Reply.EMPTY : collection.child("key");
        return key.bson().keySet().stream()
                .map(field -> field + (key.text(field).equals("hashed") ? " (hashed)" : ""))
                .collect(Collectors.joining(", "));
    }

    private Future<Reshards.Running> describe(Reply coordinator) {
        Namespace namespace = Namespace.parse(coordinator.text("ns"));
        return context.router()
                .list(
                        "admin",
                        Commands.aggregate(
                                1,
                                doc("$currentOp", doc("allUsers", true, "localOps", false)),
                                doc(
                                        "$match",
                                        doc(
                                                "type",
                                                "op",
                                                "originatingCommand.reshardCollection",
                                                namespace.toString())),
                                doc("$project", doc("originatingCommand", 0))))
                .compose(rows -> context.router()
                        .run(namespace.database(), doc("dbStats", 1))
                        .otherwise(Reply.EMPTY)
                        .map(disks -> parse(namespace, coordinator, rows, disks)));
    }

    private Reshards.Running parse(Namespace namespace, Reply coordinator, List<Reply> rows, Reply disks) {
        List<Reply> recipients =
                rows.stream().filter(row -> row.has("recipientState")).toList();
        // Each recipient expects an equal part, so only the sum over all of them is a true ratio.
        double copied = sum(recipients, "documentsCopied");
        double expected = sum(recipients, "approxDocumentsToCopy");
        String phase = coordinator.text("state");
        double ratio = Set.of("applying", "blocking-writes", "committing").contains(phase)
                ? 1
                : expected > 0 ? Math.min(1, copied / expected) : 0;
        OptionalDouble remaining = max(recipients, "remainingOperationTimeEstimatedSecs");
        double applied = sum(recipients, "oplogEntriesApplied");
        return new Reshards.Running(
                namespace,
                phase,
                max(rows, "totalOperationTimeElapsedSecs"),
                ratio,
                // 6.0 says -1 for unknown, and every version says 0 while it merely waits.
                remaining.orElse(0) > 0 ? remaining : OptionalDouble.empty(),
                // A recipient that is already applying must not hide one that is stuck copying.
                ratio < 0.99 ? copied : copied + applied,
                recipients.stream().anyMatch(row -> row.text("recipientState").equals("building-index")),
                sum(recipients, "oplogEntriesFetched") - applied < CAUGHT_UP_ENTRIES,
                max(rows, "totalCriticalSectionTimeElapsedSecs"),
                diskShort(coordinator, ratio, disks),
                abortCommand(coordinator.text("provenance")),
                slowest(coordinator, recipients));
    }

    private static String abortCommand(String provenance) {
        return switch (provenance) {
            case "moveCollection", "balancerMoveCollection" -> "abortMoveCollection";
            case "unshardCollection" -> "abortUnshardCollection";
            case "rewriteCollection" -> "abortRewriteCollection";
            default -> "abortReshardCollection";
        };
    }

    /** A recipient that has not started has no row, and so comes before every state. Within a state, one that has copied nothing comes first. */
    private static List<String> slowest(Reply coordinator, List<Reply> recipients) {
        Map<String, Integer> steps = new HashMap<>();
        recipients.forEach(row -> steps.put(
                row.text("shard"),
                2 * RECIPIENT_STATES.indexOf(row.text("recipientState"))
                        + (row.numberOr(0, "documentsCopied") > 0 ? 1 : 0)));
        return coordinator.children("recipientShards").stream()
                .map(shard -> shard.text("id"))
                .sorted()
                .collect(Collectors.groupingBy(
                        shard -> steps.getOrDefault(shard, -1), TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .findFirst()
                .orElse(List.of());
    }

    private OptionalDouble diskShort(Reply coordinator, double copiedRatio, Reply disks) {
        List<String> recipients = coordinator.children("recipientShards").stream()
                .map(shard -> shard.text("id"))
                .toList();
        double total = coordinator.children("donorShards").stream()
                .mapToDouble(donor -> donor.numberOr(0, "mutableState", "bytesToClone"))
                .sum();
        double needed = total * (DISK_FACTOR - copiedRatio) / Math.max(1, recipients.size());
        return context.inventory.topology().shards().stream()
                .filter(shard -> recipients.contains(shard.name()))
                .map(shard -> DiskPoll.partOf(shard, disks.child("raw")))
                .filter(disk -> disk.numberOr(0, "fsTotalSize") > 0 && disk.has("fsUsedSize"))
                .mapToDouble(disk -> Math.max(0, needed - (disk.number("fsTotalSize") - disk.number("fsUsedSize"))))
                .max();
    }

    private static double sum(List<Reply> rows, String field) {
        return rows.stream().mapToDouble(row -> row.numberOr(0, field)).sum();
    }

    private static OptionalDouble max(List<Reply> rows, String field) {
        return rows.stream()
                .flatMapToDouble(row -> row.optional(field).stream())
                .max();
    }
}
