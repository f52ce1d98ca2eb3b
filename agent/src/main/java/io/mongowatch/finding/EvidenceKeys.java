package io.mongowatch.finding;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.model.Key;
import java.util.List;
import java.util.Map;

/** The evidence that means the same in several kinds of finding, or that the engine reads to link and order them. */
public final class EvidenceKeys {
    public static final EvidenceKey<String> APP_NAME = EvidenceKey.text("app_name");
    /** The login, as {@code name@database}. */
    public static final EvidenceKey<String> USER = EvidenceKey.text("user");

    public static final EvidenceKey<String> QUERY_SHAPE = EvidenceKey.query("query_shape");
    /** An argument for {@code createIndex}. */
    public static final EvidenceKey<String> SUGGESTED_INDEX = EvidenceKey.query("suggested_index");

    /** The second argument for {@code createIndex}, where it needs one. */
    public static final EvidenceKey<String> SUGGESTED_INDEX_OPTIONS = EvidenceKey.text("suggested_index_options");

    public static final EvidenceKey<String> ZONE = EvidenceKey.text("zone");

    /** What is not known of a finding, and what would show it. */
    public static final EvidenceKey<String> NOTE = EvidenceKey.text("note");

    public static final EvidenceKey<String> OPERATION = EvidenceKey.text("operation");
    public static final EvidenceKey<Boolean> RUNNING = EvidenceKey.flag("running");
    public static final EvidenceKey<String> OPID = EvidenceKey.text("opid");
    public static final EvidenceKey<String> CAUSE = EvidenceKey.text("cause");
    public static final EvidenceKey<String> MEMBER = EvidenceKey.text("member");
    public static final EvidenceKey<String> FIELD = EvidenceKey.field("field");
    public static final EvidenceKey<List<String>> FIELDS = EvidenceKey.fields("fields");
    public static final EvidenceKey<Boolean> ESTIMATED = EvidenceKey.flag("estimated");
    public static final EvidenceKey<Key> DOCUMENT_KEY = EvidenceKey.key("document_key");
    public static final EvidenceKey<Key> KEY_VALUE = EvidenceKey.key("key");
    public static final EvidenceKey<Key> RANGE_MIN = EvidenceKey.key("min");
    public static final EvidenceKey<Key> RANGE_MAX = EvidenceKey.key("max");
    public static final EvidenceKey<Double> SIZE_BYTES = EvidenceKey.amount("size_bytes", BYTES);
    public static final EvidenceKey<Double> EXCESS_BYTES = EvidenceKey.amount("excess_bytes", BYTES);
    public static final EvidenceKey<Double> OPLOG_BYTES = EvidenceKey.amount("oplog_bytes", BYTES);
    public static final EvidenceKey<Map<String, Double>> BYTES_PER_SHARD = EvidenceKey.table("bytes_per_shard", BYTES);
    public static final EvidenceKey<Double> GROWTH_RATE =
            EvidenceKey.amount("growth_bytes_per_second", BYTES_PER_SECOND);
    public static final EvidenceKey<Double> OPLOG_RATE = EvidenceKey.amount("oplog_bytes_per_second", BYTES_PER_SECOND);
    public static final EvidenceKey<Double> WRITE_RATE = EvidenceKey.amount("writes_per_second", PER_SECOND);
    public static final EvidenceKey<Double> DOCUMENT_RATE = EvidenceKey.amount("documents_per_second", PER_SECOND);
    public static final EvidenceKey<Double> DOCUMENT_COUNT = EvidenceKey.amount("documents", COUNT);
    public static final EvidenceKey<Double> SAMPLE_SIZE = EvidenceKey.amount("sample_size", COUNT);
    public static final EvidenceKey<Double> MEASURED_SHARE = EvidenceKey.amount("share", RATIO);
    public static final EvidenceKey<Double> LAG_SECONDS = EvidenceKey.amount("lag_seconds", SECONDS);
    public static final EvidenceKey<Double> SECONDS_TO_LIMIT = EvidenceKey.amount("seconds_to_limit", SECONDS);
    public static final EvidenceKey<Double> SECONDS_REMAINING = EvidenceKey.amount("seconds_remaining", SECONDS);

    /** Oplog bytes a second on a shard, by collection and top-level field. */
    public static final EvidenceKey<Map<String, Double>> TOP_WRITERS =
            EvidenceKey.table("top_writers", BYTES_PER_SECOND);

    /** The collection that makes most of a shard's oplog, if one does. */
    public static final EvidenceKey<String> MAIN_WRITER = EvidenceKey.text("main_writer");

    /** The collection that the culprit works on, for a finding that is not about a collection itself. */
    public static final EvidenceKey<String> BLAMED_COLLECTION = EvidenceKey.text("blamed_collection");

    private EvidenceKeys() {}
}
