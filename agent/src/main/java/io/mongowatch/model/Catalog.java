package io.mongowatch.model;

import java.util.Map;

/** The watched collections, without views. */
public record Catalog(Map<Namespace, Type> collections) implements Observation {
    /** The kinds of collection that hold data. */
    public enum Type {
        COLLECTION,
        TIMESERIES
    }
}
