package io.mongowatch.model;

import org.jspecify.annotations.Nullable;

/** What a verdict or a fact is about. */
public sealed interface Subject extends Scoped
        permits Subject.Cluster, ShardId, MemberId, DatabaseId, Namespace, DocumentId {
    Subject CLUSTER = new Cluster();

    /** The cluster as a whole, or the agent's own router. */
    final class Cluster implements Subject {
        private Cluster() {}

        @Override
        public String label() {
            return "the cluster";
        }
    }

    /** Its name for people, which holds no document key. */
    String label();

    /** The one shard that it belongs to, or empty. */
    default String shard() {
        return "";
    }

    /** The collection that it is, or lies in. */
    default @Nullable Namespace namespace() {
        return null;
    }

    @Override
    default Subject subject() {
        return this;
    }

    /** An estimate of the memory that keeping it costs. */
    default int sizeBytes() {
        return 64 + 2 * label().length();
    }
}
