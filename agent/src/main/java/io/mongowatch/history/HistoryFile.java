package io.mongowatch.history;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;

/** A database as a file: private to its owner, and never overwritten if it cannot be understood. */
final class HistoryFile {
    private final Path path;

    HistoryFile(Path directory, String name) {
        path = directory.resolve(name);
    }

    Path path() {
        return path;
    }

    boolean hasContent() {
        return path.toFile().length() > 0;
    }

    /** SQLite gives its journal the permissions of this file. */
    Path createIfMissing() throws IOException {
        if (!Files.exists(path)) {
            StateDirectory.create(requireNonNull(path.getParent()));
            createPrivate(path);
        }
        return path;
    }

    private static void createPrivate(Path file) throws IOException {
        Files.createFile(file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    }

    /** Replaces the file with a copy of its rows, in which nothing that was deleted lingers. It closes the tables. */
    void rebuild(Tables tables) throws IOException, SQLException {
        Path fresh = path.resolveSibling(path.getFileName() + ".new");
        try {
            Files.deleteIfExists(fresh);
            createPrivate(fresh);
            tables.copyTo(fresh);
            tables.close();
            Files.move(fresh, path, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(fresh);
        }
    }

    /** Moves it out of the way, and returns a sentence that says so. */
    String setAside(Exception failure) throws IOException {
        String why = failure instanceof Sql.Unusable ? String.valueOf(failure.getMessage()) : "is damaged";
        String note = StateDirectory.setAside(path, why);
        Files.deleteIfExists(path.resolveSibling(path.getFileName() + "-journal"));
        return note;
    }
}
