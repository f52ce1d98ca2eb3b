package io.mongowatch.lab.diagnose;

import static java.util.Objects.requireNonNull;

import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Scratch;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Delays the servers' syncs or reads, through a preloaded library. It needs Linux and a C compiler. */
final class SlowStorage {
    private final Path directory = Scratch.directory();
    private final Path library = directory.resolve("slow-storage.so");

    SlowStorage() {
        Path source = directory.resolve("slow-storage.c");
        Await.io(() -> {
            try (InputStream text = requireNonNull(SlowStorage.class.getResourceAsStream("/slow-storage.c"))) {
                return Files.copy(text, source);
            }
        });
        ChildProcess.run("cc", "-shared", "-fPIC", "-o", library.toString(), source.toString());
    }

    Map<String, String> environment() {
        return Map.of("LD_PRELOAD", library.toString(), "LAB_SLOW_STORAGE", directory.toString());
    }

    /** The call is {@code sync} or {@code read}. Returns the way to end the delay. */
    Runnable delay(String call, int millis) {
        Path file = Scratch.write(directory.resolve(call), ".".repeat(millis));
        return () -> Await.io(() -> Files.deleteIfExists(file));
    }
}
