package io.mongowatch.history;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The files in the state directory that are no longer in use: those set aside, migrated or half written. */
final class Leftovers {
    private static final String NAMES = "{*.db.set-aside-*,history.db.new*,state.json.*}";

    private Leftovers() {}

    /** Deletes those that may hold keys, since they cannot be rewritten, and returns their names. */
    static List<String> deleteUnredacted(Path directory) throws IOException {
        List<String> deleted = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, NAMES)) {
            for (Path file : files) {
                if (Files.isRegularFile(file) && !isRedacted(file)) {
                    Files.delete(file);
                    deleted.add(String.valueOf(file.getFileName()));
                }
            }
        }
        return deleted;
    }

    private static boolean isRedacted(Path file) {
        try (Sql sql = new Sql(file)) {
            return Tables.isRedacted(sql);
        } catch (SQLException e) {
            return false;
        }
    }
}
