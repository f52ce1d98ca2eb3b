package io.mongowatch.history;

import io.mongowatch.finding.Evidence;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A database beside the episodes', or in memory without a directory. No fault of it stops the agent. */
final class SideFile<T extends SideFile.Opened> {
    private static final Logger LOG = LoggerFactory.getLogger(SideFile.class);
    private static final long PRUNE_MILLIS = 60_000;

    private final @Nullable HistoryFile file;
    private final String contents;
    private final Opener<T> opener;
    private @Nullable T tables;
    private boolean setAside;
    private long prunedMillis;

    /** Whether it may still hold what this run is to hide. */
    private boolean unredacted;

    private volatile String problem = "";

    /** Its tables. */
    interface Opened extends AutoCloseable {
        Tiers tiers();

        /** Rewrites the texts that an earlier run stored. */
        void redact(UnaryOperator<String> hide) throws SQLException;

        @Override
        void close() throws SQLException;
    }

    /** Opens them in a file, or in memory. */
    interface Opener<T> {
        T open(@Nullable Path file) throws SQLException;
    }

    /** The contents are named as the subject of a sentence. */
    SideFile(@Nullable Path directory, String name, String contents, boolean redact, Opener<T> opener) {
        unredacted = redact;
        file = directory == null ? null : new HistoryFile(directory, name);
        this.contents = contents;
        this.opener = opener;
    }

    T open() throws IOException, SQLException {
        T open = tables;
        if (open == null) {
            open = opener.open(file == null ? null : file.createIfMissing());
            tables = open;
        }
        if (unredacted) {
            T stored = open;
            stored.tiers().sql().inTransaction(() -> stored.redact(Evidence.Query::withoutMapKeys));
            unredacted = false;
        }
        return open;
    }

    /** The same, with what has grown too old deleted once a minute. */
    T openPruned(long wallMillis) throws IOException, SQLException {
        T open = open();
        if (Math.abs(wallMillis - prunedMillis) >= PRUNE_MILLIS) {
            open.tiers().prune(wallMillis / 1000);
            prunedMillis = wallMillis;
        }
        return open;
    }

    void saved() {
        problem = "";
    }

    /** A file is opened afresh for the next try. A damaged one is set aside, once in a run. */
    void failed(Exception failure) {
        String reason = contents + " cannot be saved (" + failure.getClass().getSimpleName() + ": "
                + failure.getMessage() + ")";
        if (problem.isEmpty()) {
            LOG.warn("{}. The agent goes on without it.", reason);
        }
        problem = reason;
        if (file == null) {
            return;
        }
        close();
        if (Sql.isDamage(failure) && !setAside) {
            setAside = true;
            try {
                LOG.warn("{}", file.setAside(failure));
            } catch (IOException e) {
                LOG.debug("The file stays where it is, and is not written to", e);
            }
        }
    }

    List<String> notes() {
        return problem.isEmpty() ? List.of() : List.of(problem);
    }

    void close() {
        try {
            if (tables != null) {
                tables.close();
            }
        } catch (SQLException e) {
            LOG.debug("A file was not closed, and loses nothing by it", e);
        }
        tables = null;
    }
}
