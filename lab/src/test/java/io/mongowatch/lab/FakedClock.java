package io.mongowatch.lab;

import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.lab.cluster.Scratch;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.stream.Stream;

/** A wall clock that a test can set for one process, through libfaketime. The monotonic clock is left alone. */
final class FakedClock {
    private final Path setting = Scratch.file("offset", "+0");

    /** The environment of a process that is to follow this clock. */
    Map<String, String> environment() {
        return Map.of(
                "LD_PRELOAD",
                library().toString(),
                "FAKETIME_TIMESTAMP_FILE",
                setting.toString(),
                "FAKETIME_CACHE_DURATION",
                "1",
                "FAKETIME_DONT_FAKE_MONOTONIC",
                "1",
                "FAKETIME_FORCE_MONOTONIC_FIX",
                "0");
    }

    void setAhead(int seconds) {
        Path fresh = Scratch.file("offset", (seconds < 0 ? "" : "+") + seconds);
        Await.io(() -> Files.move(fresh, setting, StandardCopyOption.ATOMIC_MOVE));
    }

    private static Path library() {
        return Stream.concat(
                        Stream.of(new File("/usr/lib"), new File("/usr/lib64")),
                        Stream.of(new File("/usr/lib").listFiles()))
                .map(directory -> directory.toPath().resolve("faketime/libfaketimeMT.so.1"))
                .filter(Files::exists)
                .findFirst()
                .orElseThrow(() -> new LabException("install libfaketime"));
    }
}
