package io.mongowatch.history;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The claim of one agent on a state directory, and the identity that goes with it. The operating system holds the
 * lock, so it ends with the process, even after {@code kill -9}.
 */
public final class StateDirectory implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StateDirectory.class);
    private static final String FILE_NAME = "identity";
    private static final Pattern ID = Pattern.compile("[0-9a-f-]{36}");
    private static final int ID_BYTES = 36;

    /** Closing any channel to the file drops the lock, so the id is read and written through this one. */
    private final @Nullable FileChannel channel;

    private final String id;

    private StateDirectory(@Nullable FileChannel channel, String id) {
        this.channel = channel;
        this.id = id;
    }

    /**
     * Locks the directory, or returns empty if another agent holds it. No fault of the disk stops the agent: it then
     * goes on without a lock or an id. Keep the result reachable, or the garbage collector will release the lock.
     */
    public static Optional<StateDirectory> claim(Path directory) {
        FileChannel channel = null;
        try {
            create(directory);
            channel = FileChannel.open(
                    directory.resolve(FILE_NAME),
                    Set.of(StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE),
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            if (channel.tryLock() == null) {
                channel.close();
                return Optional.empty();
            }
            return Optional.of(new StateDirectory(channel, readOrMakeId(channel)));
        } catch (IOException | UnsupportedOperationException e) {
            LOG.warn(
                    "The identity in {} cannot be locked and saved ({}: {}). The agent goes on without it.",
                    directory,
                    e.getClass().getSimpleName(),
                    e.getMessage());
            return Optional.of(new StateDirectory(channel, ""));
        }
    }

    /** Makes the directory, private to its owner, if it is missing. */
    static void create(Path directory) throws IOException {
        // Before 17.0.14 the JDK fails on a link to a directory, which is what systemd gives a dynamic user.
        if (!Files.isDirectory(directory)) {
            Files.createDirectories(
                    directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
    }

    /** Renames a file that cannot be used, and returns a sentence that says so. */
    public static String setAside(Path file, String why) throws IOException {
        Path aside = file.resolveSibling(file.getFileName() + ".set-aside-" + System.currentTimeMillis());
        Files.move(file, aside);
        return file + " " + why + ", and was set aside as " + aside.getFileName();
    }

    /** The same for every agent that has run on this directory; empty if it cannot be kept. */
    public String id() {
        return id;
    }

    @Override
    public void close() {
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException e) {
            LOG.debug("The lock on the state directory ends with the process", e);
        }
    }

    private static String readOrMakeId(FileChannel channel) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(ID_BYTES);
        channel.read(bytes, 0);
        String saved = new String(bytes.array(), StandardCharsets.US_ASCII);
        if (ID.matcher(saved).matches()) {
            return saved;
        }
        String made = UUID.randomUUID().toString();
        channel.truncate(0);
        channel.write(StandardCharsets.US_ASCII.encode(made + "\n"), 0);
        channel.force(true);
        return made;
    }
}
