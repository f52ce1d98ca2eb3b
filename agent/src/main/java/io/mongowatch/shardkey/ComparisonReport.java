package io.mongowatch.shardkey;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;
import static java.util.stream.Collectors.joining;

import io.mongowatch.json.Json;
import io.mongowatch.model.Printable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** A comparison as JSON, or as a table with a column for each key. */
public final class ComparisonReport {
    private static final Map<String, String> MEANINGS = Map.of(
            "monotonic",
            "the key moves one way, so one shard takes every insert; hash it",
            "low_cardinality",
            "too few values to split the data finely",
            "dominant_value",
            "one value holds over 20% of the documents",
            "uneven_writes",
            "the newest documents crowd onto one shard",
            "jumbo_chunks",
            "some values hold more than a chunk can carry",
            "scattered_queries",
            "over 10% of the watched operations would go to every shard",
            "missing_values",
            "documents without the field all route as null",
            "array_values",
            "the server refuses a shard key that holds an array");

    private ComparisonReport() {}

    public static String json(Comparison comparison) {
        return Json.pretty(ComparisonJson.of(comparison));
    }

    public static String text(Comparison comparison) {
        SampledDocuments sample = comparison.sample;
        List<Prediction> all = Stream.concat(comparison.candidates.stream(), comparison.current.stream())
                .distinct()
                .toList();
        Map<String, Function<Prediction, String>> rows = new LinkedHashMap<>();
        rows.put("", each -> each.key() + (each.key().equals(sample.current()) ? " (current)" : ""));
        rows.put("Distinct values in the sample", each -> COUNT.format(each.cardinality()));
        rows.put("Top value's share", each -> RATIO.format(each.topShare()));
        rows.put("Monotonicity, -1 to 1", each -> String.format(Locale.ROOT, "%.2f", each.monotonicity()));
        rows.put("Missing or null", each -> RATIO.format(each.missingShare()));
        rows.put("Arrays", each -> RATIO.format(each.arrayShare()));
        rows.put("Data per shard", each -> shares(each.dataShares()));
        rows.put("New writes per shard", each -> shares(each.writeShares()));
        rows.put("Jumbo chunks", each -> COUNT.format(each.jumboChunks()));
        rows.put(
                "Operations that would scatter",
                each -> comparison
                        .workload
                        .map(seen -> RATIO.format(seen.scatterShare(each.key())))
                        .orElse("not assessed"));
        rows.put(
                "Problems",
                each -> comparison.problems(each).isEmpty()
                        ? comparison.workload.isPresent() ? "none" : "none in the data"
                        : String.valueOf(comparison.problems(each).size()));
        List<String> lines = new ArrayList<>(List.of(
                sample.namespace() + ": " + COUNT.format(sample.documents()) + " documents, "
                        + BYTES.format(sample.sizeBytes()) + "; "
                        + COUNT.format(sample.rows().size()) + " sampled; predicted for " + comparison.shards
                        + " shards",
                ""));
        lines.addAll(table(rows, all));
        lines.add("");
        all.forEach(each -> comparison
                .problems(each)
                .forEach(problem -> lines.add(each.key() + " " + problem + ": " + MEANINGS.get(problem)
                        + (problem.equals("dominant_value") && !each.topValue().isEmpty()
                                ? ": " + each.topValue()
                                : "."))));
        lines.addAll(reads(comparison, all));
        lines.add("A reshard would need about " + BYTES.format(comparison.cost.diskBytes()) + " of free disk, "
                + BYTES.format(comparison.cost.diskBytes() / comparison.shards) + " on each shard.");
        lines.add("It would take roughly " + SECONDS.format(comparison.cost.seconds()) + ", and write "
                + BYTES.format(comparison.cost.oplogBytesPerShard()) + " to each shard's oplog.");
        lines.add(ReshardCost.METHOD);
        lines.addAll(comparison.notes());
        lines.addAll(commands(comparison));
        return lines.stream().map(Printable::of).collect(joining("\n", "", "\n"));
    }

    /** Each column is as wide as its widest cell. */
    private static List<String> table(Map<String, Function<Prediction, String>> rows, List<Prediction> columns) {
        Map<String, String> lines = new LinkedHashMap<>();
        rows.keySet().forEach(name -> lines.put(name, String.format("%-31s", name)));
        for (Prediction column : columns) {
            int width = rows.values().stream()
                            .mapToInt(cell -> cell.apply(column).length())
                            .max()
                            .orElse(0)
                    + 3;
            rows.forEach((name, cell) ->
                    lines.merge(name, String.format("%-" + width + "s", cell.apply(column)), String::concat));
        }
        return lines.values().stream().map(String::stripTrailing).toList();
    }

    /** A command is offered only for a new key that has no problem, since the reader may run it as it stands. */
    private static List<String> commands(Comparison comparison) {
        ShardKey current = comparison.sample.current();
        List<String> commands = comparison.candidates.stream()
                .filter(each ->
                        comparison.problems(each).isEmpty() && !each.key().equals(current))
                .map(each -> "  " + comparison.command(each.key()))
                .toList();
        if (commands.isEmpty()) {
            return List.of("No new key is free of problems, so none is advised. Try others.");
        }
        String step = current == null
                ? "To shard it, create an index on the key, and then run one of:"
                : "To reshard it, run one of:";
        return Stream.concat(Stream.of(step), commands.stream()).toList();
    }

    private static List<String> reads(Comparison comparison, List<Prediction> all) {
        if (comparison.workload.isEmpty()) {
            return List.of("Reads were not assessed. Add --watch 10m at a time when the collection is in use.");
        }
        Workload seen = comparison.workload.get();
        return Stream.concat(
                        Stream.of("Watched for " + SECONDS.format(seen.seconds()) + ": about "
                                + COUNT.format(Math.rint(seen.operations())) + " reads, updates and deletes."),
                        all.stream()
                                .flatMap(each -> seen.scatteredShapes(each.key(), comparison.redact).stream()
                                        .map(shape -> each.key() + " would scatter " + shape)))
                .toList();
    }

    private static String shares(List<Double> shares) {
        return shares.size() <= 4
                ? shares.stream().map(RATIO::format).collect(joining(" "))
                : RATIO.format(Collections.min(shares)) + " to " + RATIO.format(Collections.max(shares));
    }
}
