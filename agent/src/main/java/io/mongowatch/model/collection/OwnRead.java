package io.mongowatch.model.collection;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;

/** The agent sent a query to a collection, whose counters will show it like an application's. */
public record OwnRead(Namespace namespace) implements Observation {}
