package io.mongowatch.model;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A collection, under the name that its user knows. */
public record Namespace(String database, String collection) implements Subject, Comparable<Namespace> {
    private static final Set<String> SERVER_DATABASES = Set.of("admin", "config", "local");

    /** Splits at the first dot, since a database name has none. */
    public static Namespace parse(String name) {
        int dot = name.indexOf('.');
        return dot < 0 ? new Namespace(name, "") : of(name.substring(0, dot), name.substring(dot + 1));
    }

    /** Maps the bucket collection of a time series to the time series itself. */
    public static Namespace of(String database, String collection) {
        String buckets = "system.buckets.";
        return new Namespace(
                database, collection.startsWith(buckets) ? collection.substring(buckets.length()) : collection);
    }

    /** Whether the server made this for itself, as it does for a reshard or {@code $out}. */
    public boolean isInternal() {
        return SERVER_DATABASES.contains(database)
                || database.startsWith("__mdb_internal")
                || collection.startsWith("system.")
                || collection.startsWith("tmp.agg_out.");
    }

    /** Whether Queryable Encryption keeps its state here. Compaction empties and drops such collections. */
    public boolean isEncryptionState() {
        return collection.startsWith("enxcol_.");
    }

    @Override
    public Namespace namespace() {
        return this;
    }

    @Override
    public String label() {
        return toString();
    }

    /**
     * Written out because several detectors call it for each write, and the generated one is slow under the quick
     * compiler.
     */
    @Override
    public boolean equals(@Nullable Object other) {
        return this == other || (other instanceof Namespace that && hasSameNames(that));
    }

    private boolean hasSameNames(Namespace that) {
        return collection.equals(that.collection) && database.equals(that.database);
    }

    @Override
    public int hashCode() {
        return 31 * database.hashCode() + collection.hashCode();
    }

    @Override
    public int compareTo(Namespace other) {
        int order = database.compareTo(other.database);
        return order != 0 ? order : collection.compareTo(other.collection);
    }

    @Override
    public String toString() {
        return database + "." + collection;
    }
}
