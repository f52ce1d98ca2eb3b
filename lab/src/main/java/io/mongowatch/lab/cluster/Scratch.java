package io.mongowatch.lab.cluster;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Temporary directories and free ports. */
public final class Scratch {
    private static final AtomicInteger NEXT_PORT =
            new AtomicInteger(ThreadLocalRandom.current().nextInt(10_000));
    private static final Path ROOT =
            Path.of(System.getProperty("java.io.tmpdir"), "mongowatch-lab-" + UUID.randomUUID());

    private Scratch() {}

    public static Path directory() {
        return Await.io(() -> Files.createTempDirectory(Files.createDirectories(ROOT), ""));
    }

    public static Path write(Path file, String text) {
        return Await.io(() -> Files.writeString(file, text));
    }

    public static Path file(String name, String text) {
        return write(directory().resolve(name), text);
    }

    /** A port below the ephemeral range, so that no outgoing connection takes it while its server restarts. */
    public static int port() {
        while (true) {
            try (ServerSocket socket = new ServerSocket(
                    20_000 + NEXT_PORT.incrementAndGet() % 12_000, 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (IOException e) {
                // In use; try the next.
            }
        }
    }

    static void deleteAll() {
        delete(ROOT);
    }

    static void delete(Path directory) {
        try (Stream<Path> files = Files.walk(directory)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        } catch (IOException | UncheckedIOException e) {
            // Already gone.
        }
    }
}
