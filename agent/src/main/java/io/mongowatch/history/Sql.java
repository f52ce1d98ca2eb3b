package io.mongowatch.history;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;

/** A connection to SQLite, without the ceremony of JDBC. Every value goes in as a parameter. */
final class Sql implements AutoCloseable {
    /** The rest is room for one save. */
    private static final double FULL_SHARE = 0.8;

    private final Connection connection;

    /** Makes something of the current row. */
    interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    /** Some statements that belong together. */
    interface Work {
        void run() throws SQLException;
    }

    /** Thrown for a file that must not be written to. */
    static final class Unusable extends SQLException {
        private static final long serialVersionUID = 1;

        Unusable(String why) {
            super(why);
        }
    }

    /** Opens a file, or a database in memory if there is none. */
    Sql(@Nullable Path file) throws SQLException {
        SQLiteConfig config = new SQLiteConfig();
        config.setTempStore(SQLiteConfig.TempStore.MEMORY);
        config.setCacheSize(-1024);
        config.setGetGeneratedKeys(false);
        config.setBusyTimeout(1000);
        connection = config.createConnection("jdbc:sqlite:" + (file == null ? ":memory:" : file.toUri()));
    }

    /** Opens a database that may grow to a limit, and gives a new one its tables. */
    static Sql open(@Nullable Path file, long maxBytes, int version, List<String> schema) throws SQLException {
        Sql sql = new Sql(file);
        try {
            long found = sql.number("PRAGMA user_version");
            if (found > version) {
                throw new Unusable("was written by a newer version");
            }
            if (!sql.query("PRAGMA quick_check(1)", row -> row.getString(1)).equals(List.of("ok"))) {
                throw new Unusable("is damaged");
            }
            sql.execute("PRAGMA max_page_count = " + maxBytes / sql.number("PRAGMA page_size"));
            if (found == 0) {
                sql.inTransaction(() -> {
                    for (String statement : schema) {
                        sql.execute(statement);
                    }
                });
            }
            return sql;
        } catch (SQLException e) {
            sql.close();
            throw e;
        }
    }

    static boolean isDamage(Exception failure) {
        return failure instanceof Unusable
                || (failure instanceof SQLException error
                        && Set.of(SQLiteErrorCode.SQLITE_CORRUPT.code, SQLiteErrorCode.SQLITE_NOTADB.code)
                                .contains(error.getErrorCode()));
    }

    long usedBytes() throws SQLException {
        return (number("PRAGMA page_count") - number("PRAGMA freelist_count")) * number("PRAGMA page_size");
    }

    boolean isFull(long maxBytes) throws SQLException {
        return usedBytes() >= FULL_SHARE * maxBytes;
    }

    void execute(String sql, @Nullable Object... values) throws SQLException {
        try (PreparedStatement statement = prepare(sql, values)) {
            statement.execute();
        }
    }

    <T> List<T> query(String sql, RowReader<T> reader, @Nullable Object... values) throws SQLException {
        try (PreparedStatement statement = prepare(sql, values);
                ResultSet rows = statement.executeQuery()) {
            List<T> found = new ArrayList<>();
            while (rows.next()) {
                found.add(reader.read(rows));
            }
            return found;
        }
    }

    long number(String sql) throws SQLException {
        return query(sql, row -> row.getLong(1)).get(0);
    }

    private PreparedStatement prepare(String sql, @Nullable Object[] values) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }

    /** Does all of the work or none of it. */
    void inTransaction(Work work) throws SQLException {
        execute("BEGIN IMMEDIATE");
        try {
            work.run();
            execute("COMMIT");
        } catch (SQLException | RuntimeException e) {
            try {
                execute("ROLLBACK");
            } catch (SQLException alreadyRolledBack) {
                // SQLite rolls back by itself when the disk is full.
                e.addSuppressed(alreadyRolledBack);
            }
            throw e;
        }
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
