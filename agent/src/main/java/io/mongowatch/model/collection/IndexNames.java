package io.mongowatch.model.collection;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import java.util.List;

/** The names of a collection's indexes on any of its shards, in order. */
public record IndexNames(long atMillis, Namespace namespace, List<String> names) implements Observation {}
