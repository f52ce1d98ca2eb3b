package io.mongowatch.model.write;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;

/**
 * Why the name of a collection ceased to stand for the same documents, on one shard. A shard also drops its copy of a
 * collection that has moved away, so a drop does not prove that the cluster has lost it.
 *
 * @param dropped false for either side of a rename, which is also how {@code $out} ends
 */
public record CollectionRemoval(long atMillis, Namespace namespace, boolean dropped) implements Observation {}
