package io.mongowatch.history;

import io.mongowatch.finding.Evidence;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Unit;
import io.mongowatch.model.operation.QueryWork;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * What each shape has cost over time, in a file of its own so that shapes cannot crowd out the episodes. Saving and
 * reading block, and {@link #observe} does not.
 */
public final class QueryHistory implements AutoCloseable {
    private static final long MAX_FILE_BYTES = 60 * Unit.MIB;
    private static final long MAX_MEMORY_BYTES = 4 * Unit.MIB;
    private static final int MAX_UNSAVED = 6;

    private final SideFile<QueryTables> file;
    private final boolean redact;
    private final Queue<Dated> unsaved = new ArrayBlockingQueue<>(MAX_UNSAVED);

    /** The time is the middle of the work's, on the wall clock. */
    private record Dated(long seconds, QueryWork work) {}

    public QueryHistory(@Nullable Path directory, boolean redact) {
        this(directory, redact, directory == null ? MAX_MEMORY_BYTES : MAX_FILE_BYTES);
    }

    QueryHistory(@Nullable Path directory, boolean redact, long maxBytes) {
        file = new SideFile<>(directory, "queries.db", "the queries", redact, path -> new QueryTables(path, maxBytes));
        this.redact = redact;
    }

    public void observe(Observation observation, long wallAheadMillis) {
        if (observation instanceof QueryWork work) {
            unsaved.offer(
                    new Dated((work.atMillis() + wallAheadMillis - Math.round(500 * work.seconds())) / 1000, work));
        }
    }

    /** What cannot be saved is dropped, and shows as time that was not watched. */
    public synchronized void save(long wallMillis) {
        try {
            QueryTables open = file.openPruned(wallMillis);
            while (!unsaved.isEmpty()) {
                Dated next = unsaved.remove();
                open.makeRoom();
                open.sql.inTransaction(() ->
                        open.add(next.seconds(), next.work(), redact ? Evidence.Query::withoutMapKeys : text -> text));
                file.saved();
            }
        } catch (IOException | SQLException e) {
            unsaved.clear();
            file.failed(e);
        }
    }

    public synchronized QueryAnswer read(QuerySearch search, long wallMillis) {
        save(wallMillis);
        try {
            return new QueryReader(file.open().tiers, search).read(wallMillis);
        } catch (IOException | SQLException e) {
            file.failed(e);
            return QueryAnswer.NONE;
        }
    }

    /** What the user should know about the store. */
    public List<String> notes() {
        return file.notes();
    }

    @Override
    public synchronized void close() {
        file.close();
    }
}
