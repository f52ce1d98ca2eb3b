package io.mongowatch.output;

import static java.util.Map.entry;
import static java.util.stream.Collectors.joining;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Evidence in plain words, for the page and the reports. The names and codes that scripts use stay in the JSON. */
public final class EvidenceWords {
    /** A label that is not here is the name's own words, without its unit, which the value carries. */
    private static final Map<String, String> LABELS = Map.ofEntries(
            entry("abortable", "can be aborted"),
            entry("affected_apps", "applications held up"),
            entry("app_name", "application"),
            entry("bearable_bytes_per_second", "bearable pace"),
            entry("blocked_seconds", "blocked for"),
            entry("blocks_drain", "blocks a shard's removal"),
            entry("burst_interval_seconds", "time between bursts"),
            entry("bytes_per_shard", "data by shard"),
            entry("bytes_per_write", "size of a write"),
            entry("busy_ratio", "share of a core"),
            entry("checkpoint_seconds", "a checkpoint takes"),
            entry("document_key", "document"),
            entry("examined_per_second", "documents examined"),
            entry("examined_per_read", "examined for each read"),
            entry("examined_per_write", "examined for each write"),
            entry("documents_per_second", "pace"),
            entry("flagged", "flagged as jumbo"),
            entry("latest_seconds_to_limit", "time to the limit, at most"),
            entry("max", "range ends at"),
            entry("min", "range begins at"),
            entry("opid", "operation id"),
            entry("oplog_bytes", "oplog written"),
            entry("oplog_bytes_per_second", "oplog pace"),
            entry("resident_bytes", "memory in use"),
            entry("second_app_name", "second application"),
            entry("seconds", "duration"),
            entry("seconds_to_limit", "time to the limit"),
            entry("share_of_limit", "share of the limit"),
            entry("soonest_seconds_to_limit", "time to the limit, at least"),
            entry("trend_seconds_per_minute", "change in a minute"),
            entry("user", "login"));

    /** The evidence whose values are the agent's own codes. Any other text may be a user's name, and stays as it is. */
    private static final Set<String> CODED = Set.of(
            "bottleneck",
            "buckets_by_reason",
            "cause",
            "largest_consumer",
            "reasons",
            "rewrite",
            "ruled_out",
            "second_bottleneck",
            "second_cause");

    /** A code that is not here reads well enough with spaces. */
    private static final Map<String, String> CODES = Map.ofEntries(
            entry("back_and_forth", "ranges move back and forth"),
            entry("bucket_catalog", "open time-series buckets"),
            entry("cache_pressure", "the cache is short of room"),
            entry("cardinality", "a series without an open bucket"),
            entry("data_or_values", "the data, or the values asked for"),
            entry("data_handles", "open collections and indexes"),
            entry("failing", "migrations fail"),
            entry("fsync_lock", "an fsyncLock"),
            entry("gap", "a gap between zones"),
            entry("growing_inserts", "each inserted document is larger than the last"),
            entry("hot_key", "one shard-key value takes the load"),
            entry("hot_range", "one range of the shard key takes the load"),
            entry("jumbo", "only jumbo chunks are left to move"),
            entry("large_document_updates", "updates of a large document"),
            entry("long_round", "a balancer round does not end"),
            entry("memory_limit", "open buckets reached their memory limit"),
            entry("monotonic_key", "the shard key only moves one way"),
            entry("no_shard", "the zone has no shard"),
            entry("not_dates", "the field does not hold dates"),
            entry("not_deleting", "nothing is being deleted"),
            entry("off", "the balancer is off"),
            entry("outrun", "documents expire faster than they are deleted"),
            entry("outside_window", "the balancer is outside its window"),
            entry("schema_change", "a field changed its type"),
            entry("time_backward", "a measurement older than its bucket"),
            entry("time_forward", "a measurement beyond its bucket's time span"),
            entry("too_slow", "migrations are too slow"),
            entry("unsharded", "unsharded collections share one shard"),
            entry("unknown", "not known"));

    /** One piece of evidence. The name is its key in the JSON. */
    public record Row(String name, String label, String text) {}

    private EvidenceWords() {}

    public static List<Row> of(Diagnosis diagnosis) {
        return diagnosis.evidence().entrySet().stream()
                .map(each -> new Row(each.getKey(), label(each.getKey()), text(each.getKey(), each.getValue())))
                .toList();
    }

    /** The words of a name such as a detector's kind. */
    public static String words(String name) {
        return name.replace('_', ' ');
    }

    public static String label(String name) {
        String bare = name.replaceFirst("^seconds_", "time_")
                .replaceFirst("_(bytes_per_second|per_second|bytes|seconds|ratio)$", "");
        String label = LABELS.getOrDefault(name, words(bare));
        return Character.toUpperCase(label.charAt(0)) + label.substring(1);
    }

    private static String text(String name, Evidence evidence) {
        if (!CODED.contains(name) || evidence instanceof Evidence.Amount) {
            return evidence.text();
        }
        if (evidence instanceof Evidence.Table table) {
            return table.rows().entrySet().stream()
                    .map(row -> code(row.getKey()) + ": " + table.unit().format(row.getValue()))
                    .collect(joining(", "));
        }
        return evidence instanceof Evidence.Names codes
                ? codes.names().stream().map(EvidenceWords::code).collect(joining(", "))
                : code(evidence.text());
    }

    public static boolean isCode(String text) {
        return text.contains("_") && CODES.containsKey(text);
    }

    /** A text that is no code, such as a sentence that names a collection, stays as it is. */
    public static String code(String text) {
        return text.matches("[a-z_]+") ? CODES.getOrDefault(text, words(text)) : text;
    }
}
