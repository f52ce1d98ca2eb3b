package io.mongowatch.model.collection;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import java.util.Map;

/** The watched collections, without views. */
public record Catalog(Map<Namespace, Type> collections) implements Observation {
    /** The kinds of collection that hold data. */
    public enum Type {
        COLLECTION,
        TIMESERIES
    }
}
