package io.mongowatch.model.operation;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Namespace;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The operations that stand still, for each shard that has any. */
public record Waits(long atMillis, Map<String, OnShard> shards) implements Fact {
    /** The queues of one shard, longest first, and what might be holding them up, oldest first. */
    public record OnShard(List<Queue> queues, List<Holder> holders) {}

    /**
     * Those that wait on one collection.
     *
     * @param waiting the reads and writes among them
     * @param exclusive those that wait to have it to themselves, as an index build does; later ones queue behind these
     * @param seconds the longest wait of those that have never got to do anything
     */
    public record Queue(Namespace namespace, double waiting, double exclusive, double seconds) {}

    /**
     * A transaction that is open, an operation that holds a lock which shuts others out, or a migration in its critical
     * section.
     *
     * @param database the one that it has locked; empty if that is all, or not known
     * @param opid empty for a transaction that is between operations
     * @param session null unless it is a transaction
     * @param collection the only one that it has locked; empty if that is not known
     * @param internal whether it is the server's own work, and no client's
     */
    public record Holder(
            Kind kind,
            String host,
            String database,
            String appName,
            String opid,
            @Nullable Session session,
            double seconds,
            String collection,
            boolean internal) {
        public Holder(
                Kind kind,
                String host,
                String database,
                String appName,
                String opid,
                @Nullable Session session,
                double seconds) {
            this(kind, host, database, appName, opid, session, seconds, "", false);
        }

        /** Whether it could be what holds up this queue. */
        public boolean mayHold(Queue queue) {
            return (database.isEmpty() || database.equals(queue.namespace().database()))
                    && (collection.isEmpty()
                            || collection.equals(queue.namespace().collection()));
        }
    }

    /** A session's id as a UUID, the hash of its user in Base64, and the number of its present transaction. */
    public record Session(String id, String userHash, long transaction) {}

    /** Declared from the surest explanation to the least sure. */
    public enum Kind implements Labelled {
        FSYNC_LOCK,
        EXCLUSIVE_LOCK,
        MIGRATION,
        PREPARED_TRANSACTION,
        IDLE_TRANSACTION,
        OPEN_TRANSACTION
    }
}
