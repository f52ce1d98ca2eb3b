package io.mongowatch.model.load;

import io.mongowatch.model.Namespace;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * One shape, as one application runs it on one collection.
 *
 * @param namespace {@link #NOWHERE} if it has none, or the settings leave it out
 * @param shape its text; for what has no shape, the name of the command or of the server's own job
 */
public record Activity(Namespace namespace, String shape, String appName, Kind kind) {
    public static final Namespace NOWHERE = new Namespace("", "");

    public static final Activity TTL_MONITOR = new Activity(NOWHERE, "TTL monitor", "", Kind.UPKEEP);

    /** In a server's files, the work that its counters have and its log does not. */
    public static final Activity UNLOGGED_READS =
            new Activity(NOWHERE, "a query that the slow log does not show", "", Kind.FIND);

    public static final Activity UNLOGGED_WRITES =
            new Activity(NOWHERE, "a writer that the slow log does not show", "", Kind.UPDATE);

    public static final String TRANSACTION = "transaction";
    private static final Pattern COMMAND_NAME = Pattern.compile("\\w{1,40}");

    /** The sorts of work that the server counts apart, or that are a cause by their nature. */
    public enum Kind {
        FIND,
        /** An aggregation, a count or a distinct. */
        COMMAND,
        /** A further batch of a cursor. */
        LATER_BATCH,
        FIND_AND_MODIFY,
        INSERT,
        UPDATE,
        DELETE,
        INDEX_BUILD,
        /** A job of the server, such as a TTL purge. */
        UPKEEP,
        /** The server copies a collection, for a migration, a reshard or an initial sync. */
        COPY,
        LOGIN,
        OTHER;

        public static Kind ofCommand(String name) {
            return switch (name) {
                case "find" -> FIND;
                case "aggregate", "count", "distinct" -> COMMAND;
                case "findAndModify" -> FIND_AND_MODIFY;
                case "insert" -> INSERT;
                case "update", "bulkWrite" -> UPDATE;
                case "delete" -> DELETE;
                case "createIndexes" -> INDEX_BUILD;
                case "saslStart", "saslContinue" -> LOGIN;
                default -> OTHER;
            };
        }

        public boolean writes() {
            return this == FIND_AND_MODIFY || this == INSERT || this == UPDATE || this == DELETE;
        }

        public boolean isTheServersOwn() {
            return this == UPKEEP || this == COPY;
        }

        public boolean reads() {
            return this == FIND || this == COMMAND || this == LATER_BATCH;
        }
    }

    /** The opening of connections by one application. */
    public static Activity logins(String appName) {
        return new Activity(NOWHERE, "logins", appName, Kind.LOGIN);
    }

    /** A client may send any text in the place of a command's name. */
    public static Optional<String> commandName(String sent) {
        return Optional.of(sent).filter(COMMAND_NAME.asMatchPredicate());
    }

    /** A pipeline that stores its results does, though the server counts it as a read. */
    public boolean changesDocuments() {
        return kind.writes() || shape.contains(" | $merge") || shape.contains(" | $out");
    }

    public boolean isUnlogged() {
        return equals(UNLOGGED_READS) || equals(UNLOGGED_WRITES);
    }

    public boolean hasCollection() {
        return !namespace.collection().isEmpty();
    }

    /** An estimate of the memory that keeping it costs. */
    public int sizeBytes() {
        return 160 + namespace.sizeBytes() + shape.length() + appName.length();
    }
}
