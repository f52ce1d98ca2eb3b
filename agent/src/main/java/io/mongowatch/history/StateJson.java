package io.mongowatch.history;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.Nulls;
import io.mongowatch.json.Json;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Unit;
import io.mongowatch.model.write.ResumePoint;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The layout of {@code state.json}, whose parts the history uses too.
 * Every field must be present, and an empty text stands for none. A field added
 * within one version must be optional, as {@link Json} describes, because older files lack it.
 *
 * @param sweeps the last key that the sweep reached, by namespace
 */
record StateJson(
        int version,
        Map<String, StreamJson> streams,
        Map<String, String> sweeps,
        List<FindingJson> open,
        List<FindingJson> resolved,
        List<DocumentJson> documents) {

    /** The part that every version shares. */
    record Header(int version) {}

    record StreamJson(long clusterTime, long seen) {
        ResumePoint toPoint() {
            return new ResumePoint(clusterTime, seen);
        }
    }

    /** Where the headline is missing, it is the first amount in the evidence. */
    record FindingJson(
            String id,
            String kind,
            Severity severity,
            String namespace,
            String shard,
            String summary,
            String culprit,
            String confirm,
            String confirmRedacted,
            String remedy,
            String startedAt,
            String resolvedAt,
            List<EvidenceJson> evidence,
            @JsonSetter(nulls = Nulls.SET) @Nullable String headline) {}

    record DocumentJson(String namespace, String key, String shard, String field, List<SizeJson> sizes) {}

    /** A document's size, at a time in milliseconds since 1970. */
    record SizeJson(long at, double bytes) {}

    /** One piece of evidence. A type that a reader does not know is read as text. */
    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type", defaultImpl = TextJson.class)
    @JsonSubTypes({
        @JsonSubTypes.Type(name = "amount", value = AmountJson.class),
        @JsonSubTypes.Type(name = "table", value = TableJson.class),
        @JsonSubTypes.Type(name = "flag", value = FlagJson.class),
        @JsonSubTypes.Type(name = "fields", value = FieldsJson.class),
        @JsonSubTypes.Type(name = "key", value = KeyJson.class),
        @JsonSubTypes.Type(name = "field", value = FieldJson.class),
        @JsonSubTypes.Type(name = "query", value = QueryJson.class),
        @JsonSubTypes.Type(name = "text", value = TextJson.class)
    })
    sealed interface EvidenceJson {
        String name();
    }

    record AmountJson(double value, Unit unit, String name) implements EvidenceJson {}

    record TableJson(Map<String, Double> value, Unit unit, String name) implements EvidenceJson {}

    record FlagJson(boolean value, String name) implements EvidenceJson {}

    record FieldsJson(List<String> value, String name) implements EvidenceJson {}

    record KeyJson(String value, String name) implements EvidenceJson {}

    record FieldJson(String value, String name) implements EvidenceJson {}

    record QueryJson(String value, String name) implements EvidenceJson {}

    record TextJson(String value, String name) implements EvidenceJson {}
}
