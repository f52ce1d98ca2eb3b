package io.mongowatch.parse.sharding;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Topology;
import io.mongowatch.model.sharding.Reshards;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.member.DiskParser;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Joins a reshard's document in {@code config.reshardingOperations} with what its shards report. */
public final class ReshardParser {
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

    private ReshardParser() {}

    public static Namespace namespace(Reply coordinator) {
        return Namespace.parse(coordinator.text("ns"));
    }

    /** The rows are those of {@code $currentOp}, and the disks are the database's {@code dbStats} through mongos. */
    public static Reshards.Running parse(Topology topology, Reply coordinator, List<Reply> rows, Reply disks) {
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
                namespace(coordinator),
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
                diskShort(topology, coordinator, ratio, disks),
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

    /**
     * A recipient that has not started has no row, and so comes before every state. Within a state, one that has copied
     * nothing comes first.
     */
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

    private static OptionalDouble diskShort(Topology topology, Reply coordinator, double copiedRatio, Reply disks) {
        List<String> recipients = coordinator.children("recipientShards").stream()
                .map(shard -> shard.text("id"))
                .toList();
        double total = coordinator.children("donorShards").stream()
                .mapToDouble(donor -> donor.numberOr(0, "mutableState", "bytesToClone"))
                .sum();
        double needed = total * (DISK_FACTOR - copiedRatio) / Math.max(1, recipients.size());
        return topology.shards().stream()
                .filter(shard -> recipients.contains(shard.name()))
                .flatMap(shard -> DiskParser.volume("", DiskParser.partOf(shard, disks)).stream())
                .mapToDouble(disk -> Math.max(0, needed - disk.freeBytes()))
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
