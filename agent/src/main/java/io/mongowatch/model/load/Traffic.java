package io.mongowatch.model.load;

import io.mongowatch.model.Labelled;
import io.mongowatch.model.Namespace;

/**
 * Operations whose number and time the server counts together.
 *
 * @param namespace {@link Activity#NOWHERE} for the kinds that are counted for a whole member
 */
public record Traffic(Namespace namespace, Kind kind) {
    public static final Traffic READS = new Traffic(Activity.NOWHERE, Kind.READ);
    public static final Traffic WRITES = new Traffic(Activity.NOWHERE, Kind.WRITE);
    public static final Traffic COMMITS = new Traffic(Activity.NOWHERE, Kind.COMMIT);
    public static final Traffic SYNCS = new Traffic(Activity.NOWHERE, Kind.SYNC);

    /** The names are part of the stored format. */
    public enum Kind implements Labelled {
        FIND,
        COMMAND,
        INSERT,
        UPDATE,
        DELETE,
        READ,
        WRITE,
        /** Waits for other members to have a write. */
        COMMIT,
        /** Syncs of the journal. */
        SYNC
    }

    public boolean isOfOneCollection() {
        return !namespace.equals(Activity.NOWHERE);
    }

    public boolean isRead() {
        return kind == Kind.FIND || kind == Kind.COMMAND || kind == Kind.READ;
    }

    /** Whether its time comes after a write is done, and is sampled as {@link Wait#WRITE_CONCERN}. */
    public boolean isForDurability() {
        return kind == Kind.COMMIT || kind == Kind.SYNC;
    }

    public boolean includes(Activity activity) {
        Activity.Kind sort = activity.kind();
        boolean fits = switch (kind) {
            case FIND -> sort == Activity.Kind.FIND;
            case COMMAND ->
                sort == Activity.Kind.COMMAND
                        || sort == Activity.Kind.FIND_AND_MODIFY
                        || sort == Activity.Kind.INDEX_BUILD
                        || sort == Activity.Kind.OTHER;
            case INSERT -> sort == Activity.Kind.INSERT;
            case UPDATE -> sort == Activity.Kind.UPDATE;
            case DELETE -> sort == Activity.Kind.DELETE;
            case READ -> sort.reads();
            case WRITE -> sort.writes();
            case COMMIT, SYNC -> true;
        };
        return fits && (!isOfOneCollection() || namespace.equals(activity.namespace()));
    }
}
