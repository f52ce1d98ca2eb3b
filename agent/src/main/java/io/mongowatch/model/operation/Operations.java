package io.mongowatch.model.operation;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import java.util.List;

/**
 * Operations caught running on user collections: multi-document writes first, then the longest.
 *
 * @param cut whether there were more than these
 */
public record Operations(long atMillis, List<Operation> running, boolean cut) implements Fact {
    /**
     * One operation.
     *
     * @param op the server's name for it, such as {@code update} or {@code remove}; or {@code transaction}, which has
     *     no namespace
     * @param multi whether it is an {@code updateMany} or {@code deleteMany}
     * @param fields the top-level fields that an {@code updateMany} writes; empty if they are not known, as for a
     *     pipeline
     */
    public record Operation(
            Namespace namespace,
            String op,
            boolean multi,
            String opid,
            String appName,
            double seconds,
            List<String> fields) {
        public Operation(Namespace namespace, String op, boolean multi, String opid, String appName, double seconds) {
            this(namespace, op, multi, opid, appName, seconds, List.of());
        }

        /** A mongos puts the shard before each opid. Empty on a replica set. */
        public String shard() {
            return opid.substring(0, Math.max(0, opid.lastIndexOf(':')));
        }
    }
}
