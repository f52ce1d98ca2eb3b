package io.mongowatch.offline;

import io.mongowatch.model.Labelled;
import io.mongowatch.model.MemberId;

/**
 * Something that happened to one server.
 *
 * @param collection empty where none applies
 */
public record MemberEvent(Kind kind, Period period, MemberId member, String collection, String summary) {
    /** The kinds of event, from the gravest. */
    public enum Kind implements Labelled {
        CRASH,
        ROLLBACK,
        REFUSED_WRITES,
        REFUSED_CONNECTIONS,
        ELECTION,
        STEP_DOWN,
        RESTART,
        SHUTDOWN,
        FSYNC_LOCK,
        INDEX_DROPPED,
        INDEX_CREATED,
        START;

        public boolean isHarm() {
            return compareTo(ELECTION) < 0;
        }

        boolean comesInBursts() {
            return this == REFUSED_WRITES
                    || this == REFUSED_CONNECTIONS
                    || this == INDEX_DROPPED
                    || this == INDEX_CREATED;
        }
    }
}
