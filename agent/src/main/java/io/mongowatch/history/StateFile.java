package io.mongowatch.history;

import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Course;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.json.Json;
import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Namespace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** {@code state.json}, as release 0.1.0 wrote it. It is read until its content is safe in the history. */
final class StateFile {
    private static final Logger LOG = LoggerFactory.getLogger(StateFile.class);
    private static final int VERSION = 1;
    private static final long MAX_BYTES = 32 * MIB;

    private final Path file;
    private final FindingFormat format;
    private boolean wasRead;
    private volatile String note = "";

    StateFile(Path directory, FindingFormat format) {
        file = directory.resolve("state.json");
        this.format = format;
    }

    Optional<SavedState> read() {
        if (!Files.exists(file)) {
            return Optional.empty();
        }
        try {
            String json = Files.size(file) > MAX_BYTES ? "" : Files.readString(file);
            if (Json.read(json, StateJson.Header.class).version() > VERSION) {
                return setAside("was written by a newer version");
            }
            SavedState state = state(Json.read(json, StateJson.class));
            wasRead = true;
            return Optional.of(state);
        } catch (IOException | RuntimeException e) {
            return setAside("is damaged or unreadable");
        }
    }

    private SavedState state(StateJson json) {
        Bookmarks bookmarks = Bookmarks.empty();
        json.streams().forEach((name, point) -> bookmarks.streams().put(name, point.toPoint()));
        json.sweeps().forEach((namespace, key) -> bookmarks.sweeps().put(Namespace.parse(namespace), format.key(key)));
        return new SavedState(
                bookmarks,
                new EngineCheckpoint(
                        json.open().stream().map(this::finding).toList(),
                        json.resolved().stream().map(this::finding).toList(),
                        json.documents().stream().map(format::document).toList()));
    }

    /** That release alerted on all but context at once, and an upgrade must not end those alerts. */
    private Finding finding(StateJson.FindingJson json) {
        Finding finding = Finding.opened(format.diagnosis(json, null, Course.USUAL), Instant.parse(json.startedAt()));
        if (finding.severity() != INFO) {
            finding = finding.withAlerting(new Alerting(
                    true, "it was alerting before the upgrade", finding.startedAt(), null, false, "", "", Map.of()));
        }
        return json.resolvedAt().isEmpty() ? finding : finding.ended(Outcome.CLEARED, Instant.parse(json.resolvedAt()));
    }

    private Optional<SavedState> setAside(String why) {
        try {
            note = StateDirectory.setAside(file, why);
        } catch (IOException e) {
            note = file + " " + why + ", and cannot be moved";
        }
        LOG.warn("{}", note);
        return Optional.empty();
    }

    /** Call it once the history holds what was read. The file is kept for a way back. */
    void retire() throws IOException {
        if (wasRead) {
            Files.move(file, file.resolveSibling("state.json.migrated"), StandardCopyOption.REPLACE_EXISTING);
            wasRead = false;
            LOG.info("Moved the content of {} into the history", file);
        }
    }

    /** What the user should know about the file, or empty. */
    String note() {
        return note;
    }
}
