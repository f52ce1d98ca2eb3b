package io.mongowatch.finding;

import io.mongowatch.model.Key;
import io.mongowatch.model.Unit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The name of a piece of evidence, with the type of its value. Those that several detectors use are in {@link
 * EvidenceKeys}.
 */
public final class EvidenceKey<T> {
    private final String name;
    private final @Nullable Unit unit;
    private final Function<T, Evidence> wrap;
    private final Function<Evidence, @Nullable T> unwrap;

    private <E extends Evidence> EvidenceKey(
            String name, @Nullable Unit unit, Class<E> type, Function<T, Evidence> wrap, Function<E, T> unwrap) {
        this.name = name;
        this.unit = unit;
        this.wrap = wrap;
        this.unwrap = evidence -> type.isInstance(evidence) ? unwrap.apply(type.cast(evidence)) : null;
    }

    public static EvidenceKey<Double> amount(String name, Unit unit) {
        return new EvidenceKey<>(
                name, unit, Evidence.Amount.class, value -> new Evidence.Amount(value, unit), Evidence.Amount::value);
    }

    public static EvidenceKey<Map<String, Double>> table(String name, Unit unit) {
        return new EvidenceKey<>(
                name,
                unit,
                Evidence.Table.class,
                rows -> new Evidence.Table(new TreeMap<>(rows), unit),
                Evidence.Table::rows);
    }

    /** For words that hold no user data. */
    public static EvidenceKey<String> text(String name) {
        return new EvidenceKey<>(name, null, Evidence.Text.class, Evidence.Text::new, Evidence.Text::text);
    }

    public static EvidenceKey<List<String>> names(String name) {
        return new EvidenceKey<>(name, null, Evidence.Names.class, Evidence.Names::new, Evidence.Names::names);
    }

    public static EvidenceKey<Boolean> flag(String name) {
        return new EvidenceKey<>(name, null, Evidence.Flag.class, Evidence.Flag::new, Evidence.Flag::value);
    }

    /** For a document key, shard-key value or bound, which redaction hides. */
    public static EvidenceKey<Key> key(String name) {
        return new EvidenceKey<>(name, null, Evidence.KeyJson.class, Evidence.KeyJson::new, Evidence.KeyJson::key);
    }

    /** For a dotted path, which redaction cuts to its first segment. */
    public static EvidenceKey<String> field(String name) {
        return new EvidenceKey<>(name, null, Evidence.Field.class, Evidence.Field::new, Evidence.Field::text);
    }

    /** For an index's name, which redaction cuts and still tells apart from others. */
    public static EvidenceKey<String> index(String name) {
        return new EvidenceKey<>(
                name, null, Evidence.IndexName.class, Evidence.IndexName::new, Evidence.IndexName::text);
    }

    public static EvidenceKey<List<String>> fields(String name) {
        return new EvidenceKey<>(name, null, Evidence.Fields.class, Evidence.Fields::new, Evidence.Fields::paths);
    }

    /** For a shape or an index, whose paths redaction cuts to their first segments. */
    public static EvidenceKey<String> query(String name) {
        return new EvidenceKey<>(name, null, Evidence.Query.class, Evidence.Query::new, Evidence.Query::text);
    }

    public String name() {
        return name;
    }

    /** Empty unless it is a measurement. */
    public Optional<Unit> unit() {
        return Optional.ofNullable(unit);
    }

    Evidence wrap(T value) {
        return wrap.apply(value);
    }

    Optional<T> unwrap(@Nullable Evidence evidence) {
        return Optional.ofNullable(evidence).map(unwrap);
    }
}
