package io.mongowatch.history;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Where SQLite's driver unpacks its native code, if the launcher has not pointed it to a copy in the release. */
final class NativeLibrary {
    private static final String PROPERTY = "org.sqlite.tmpdir";

    private NativeLibrary() {}

    /**
     * Chooses the state directory, since the root file system may be read-only. The driver's copy outlives a
     * {@code kill -9}, so older ones are deleted; the directory's lock proves that no agent uses them.
     */
    static void unpackInto(Path directory) {
        if (System.getProperty(PROPERTY) != null || !Files.isWritable(directory)) {
            return;
        }
        File[] leftovers = directory.toFile().listFiles((parent, name) -> name.matches("sqlite-.*libsqlitejdbc\\..*"));
        Stream.ofNullable(leftovers).flatMap(Stream::of).forEach(File::delete);
        System.setProperty(PROPERTY, directory.toString());
    }
}
