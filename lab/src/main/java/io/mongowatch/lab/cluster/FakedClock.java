package io.mongowatch.lab.cluster;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.stream.Stream;

/** A wall clock that can be set for one process, through libfaketime. The monotonic clock is left alone. */
public final class FakedClock {
    private final Path setting = Scratch.file("offset", "+0");

    /** The environment of a process that is to follow this clock. */
    public Map<String, String> environment() {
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

    public void setAhead(int seconds) {
        Path fresh = Scratch.file("offset", (seconds < 0 ? "" : "+") + seconds);
        Await.io(() -> Files.move(fresh, setting, StandardCopyOption.ATOMIC_MOVE));
    }

    private static Path library() {
        return Stream.concat(
                        Stream.of(new File("/usr/lib"), new File("/usr/lib64")),
                        Stream.ofNullable(new File("/usr/lib").listFiles()).flatMap(Stream::of))
                .map(directory -> directory.toPath().resolve("faketime/libfaketimeMT.so.1"))
                .filter(Files::exists)
                .findFirst()
                .orElseThrow(() -> new LabException("install libfaketime"));
    }
}
