package io.mongowatch.lab;

import io.mongowatch.lab.cluster.Await;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The files recorded from release 0.1.0. Users depend on what they list, so a line is never removed or changed. */
final class ReleaseSample {
    private ReleaseSample() {}

    static Path file(String name) {
        return Path.of("lab/src/test/resources/release-0.1.0", name);
    }

    static String text(String name) {
        return Await.io(() -> Files.readString(file(name)));
    }

    /** The lines that are not comments. */
    static List<String> lines(String name) {
        return text(name).lines().filter(line -> !line.startsWith("#")).toList();
    }
}
