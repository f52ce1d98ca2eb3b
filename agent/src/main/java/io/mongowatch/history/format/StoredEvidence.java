package io.mongowatch.history.format;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.mongowatch.finding.Evidence;
import io.mongowatch.model.Key;
import io.mongowatch.model.Unit;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** One piece of evidence. A type that a reader does not know is read as text. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type", defaultImpl = StoredEvidence.Text.class)
@JsonSubTypes({
    @JsonSubTypes.Type(name = "amount", value = StoredEvidence.Amount.class),
    @JsonSubTypes.Type(name = "table", value = StoredEvidence.Table.class),
    @JsonSubTypes.Type(name = "flag", value = StoredEvidence.Flag.class),
    @JsonSubTypes.Type(name = "fields", value = StoredEvidence.Fields.class),
    @JsonSubTypes.Type(name = "names", value = StoredEvidence.Names.class),
    @JsonSubTypes.Type(name = "key", value = StoredEvidence.KeyJson.class),
    @JsonSubTypes.Type(name = "field", value = StoredEvidence.Field.class),
    @JsonSubTypes.Type(name = "query", value = StoredEvidence.Query.class),
    @JsonSubTypes.Type(name = "text", value = StoredEvidence.Text.class)
})
sealed interface StoredEvidence {
    String name();

    record Amount(double value, Unit unit, String name) implements StoredEvidence {}

    record Table(Map<String, Double> value, Unit unit, String name) implements StoredEvidence {}

    record Flag(boolean value, String name) implements StoredEvidence {}

    record Fields(List<String> value, String name) implements StoredEvidence {}

    record Names(List<String> value, String name) implements StoredEvidence {}

    record KeyJson(String value, String name) implements StoredEvidence {}

    record Field(String value, String name) implements StoredEvidence {}

    record Query(String value, String name) implements StoredEvidence {}

    record Text(String value, String name) implements StoredEvidence {}

    static StoredEvidence of(String name, Evidence evidence) {
        if (evidence instanceof Evidence.Amount amount) {
            return new Amount(amount.value(), amount.unit(), name);
        }
        if (evidence instanceof Evidence.Table table) {
            return new Table(table.rows(), table.unit(), name);
        }
        if (evidence instanceof Evidence.Flag flag) {
            return new Flag(flag.value(), name);
        }
        if (evidence instanceof Evidence.Fields fields) {
            return new Fields(fields.paths(), name);
        }
        if (evidence instanceof Evidence.Names names) {
            return new Names(names.names(), name);
        }
        if (evidence instanceof Evidence.KeyJson) {
            return new KeyJson(evidence.text(), name);
        }
        if (evidence instanceof Evidence.Query) {
            return new Query(evidence.text(), name);
        }
        // The format has no type for an index's name, and a path is redacted at least as much.
        return evidence instanceof Evidence.Field || evidence instanceof Evidence.IndexName
                ? new Field(evidence.text(), name)
                : new Text(evidence.text(), name);
    }

    default Evidence toEvidence(Function<String, Key> keys) {
        if (this instanceof Amount amount) {
            return new Evidence.Amount(amount.value(), amount.unit());
        }
        if (this instanceof Table table) {
            return new Evidence.Table(new TreeMap<>(table.value()), table.unit());
        }
        if (this instanceof Flag flag) {
            return new Evidence.Flag(flag.value());
        }
        if (this instanceof Fields fields) {
            return new Evidence.Fields(List.copyOf(fields.value()));
        }
        if (this instanceof Names names) {
            return new Evidence.Names(List.copyOf(names.value()));
        }
        if (this instanceof KeyJson key) {
            return new Evidence.KeyJson(keys.apply(key.value()));
        }
        if (this instanceof Query query) {
            return new Evidence.Query(query.value());
        }
        return this instanceof Field field
                ? new Evidence.Field(field.value())
                : new Evidence.Text(((Text) this).value());
    }
}
