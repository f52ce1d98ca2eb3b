package io.mongowatch.history;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.Key;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** {@code state.json}: private to its owner and replaced atomically. No fault of the disk stops the agent. */
public final class StateFile {
    private static final Logger LOG = LoggerFactory.getLogger(StateFile.class);
    private static final long MAX_BYTES = 32 * MIB;

    private final Path directory;
    private final Path file;
    private final StateFormat format;
    private volatile String problem = "";
    private volatile String setAside = "";
    /** A file that could be neither read nor moved must not be overwritten. */
    private boolean blocked;

    public StateFile(Path directory, Function<String, Key> keys) {
        this.directory = directory;
        file = directory.resolve("state.json");
        format = new StateFormat(keys);
    }

    public synchronized SavedState load() {
        if (!Files.exists(file)) {
            return SavedState.empty();
        }
        try {
            String json = Files.size(file) > MAX_BYTES ? "" : Files.readString(file);
            return StateFormat.versionOf(json) > StateFormat.VERSION
                    ? setAside("was written by a newer version")
                    : format.read(json);
        } catch (IOException | RuntimeException e) {
            return setAside("is damaged or unreadable");
        }
    }

    private SavedState setAside(String why) {
        Path aside = file.resolveSibling("state.json.set-aside-" + System.currentTimeMillis());
        try {
            Files.move(file, aside);
            setAside = file + " " + why + ", and was set aside as " + aside.getFileName();
        } catch (IOException e) {
            blocked = true;
            problem = file + " " + why + ", and cannot be moved; no state is saved";
        }
        LOG.warn("{}", note());
        return SavedState.empty();
    }

    /** Blocks until the state is on disk. */
    public synchronized void save(SavedState saved) {
        if (blocked) {
            return;
        }
        Path fresh = file.resolveSibling("state.json.new");
        try {
            StateDirectory.create(directory);
            Files.deleteIfExists(fresh);
            Files.createFile(fresh, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            Files.writeString(fresh, StateFormat.write(saved), StandardOpenOption.WRITE, StandardOpenOption.DSYNC);
            Files.move(fresh, file, StandardCopyOption.ATOMIC_MOVE);
            problem = "";
        } catch (IOException | UnsupportedOperationException e) {
            String reason = file + " cannot be saved (" + e.getClass().getSimpleName() + ": " + e.getMessage() + ")";
            if (problem.isEmpty()) {
                LOG.warn("{}. The agent goes on without it.", reason);
            }
            problem = reason;
        }
    }

    public boolean isSaving() {
        return problem.isEmpty();
    }

    /** What the user should know about the file, or empty. */
    public String note() {
        return problem.isEmpty() ? setAside : problem;
    }
}
