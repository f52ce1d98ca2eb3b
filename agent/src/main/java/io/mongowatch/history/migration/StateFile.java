package io.mongowatch.history.migration;

import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Course;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.history.SavedState;
import io.mongowatch.history.StateDirectory;
import io.mongowatch.history.format.StoredDiagnosis;
import io.mongowatch.history.format.StoredDocument;
import io.mongowatch.history.format.StoredStream;
import io.mongowatch.json.Json;
import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.TrackedDocument;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * {@code state.json}, as release 0.1.0 wrote it. It is read until its content is safe in the history. Its findings,
 * documents and positions replace the history's, since that release can only have written it after any history.
 */
public final class StateFile {
    private static final Logger LOG = LoggerFactory.getLogger(StateFile.class);
    private static final int VERSION = 1;
    private static final long MAX_BYTES = 32 * MIB;

    private final Path file;
    private final Function<String, Key> keys;
    private boolean wasRead;
    private volatile String note = "";

    /** The part that every version shares. */
    private record Header(int version) {}

    /** The sweeps are the last key that was reached in each namespace. */
    private record Content(
            Map<String, StoredStream> streams,
            Map<String, String> sweeps,
            List<StoredDiagnosis> open,
            List<StoredDiagnosis> resolved,
            List<StoredDocument> documents) {}

    /** The state to carry on from, and the episodes that the history must gain. */
    public record Migrated(SavedState state, List<Finding> ended) {}

    public StateFile(Path directory, Function<String, Key> keys) {
        file = directory.resolve("state.json");
        this.keys = keys;
    }

    /** Lays the file over what the history holds. Empty if there is no usable file. */
    public Optional<Migrated> readOver(EngineCheckpoint stored) {
        if (!Files.exists(file)) {
            return Optional.empty();
        }
        try {
            String json = Files.size(file) > MAX_BYTES ? "" : Files.readString(file);
            if (Json.read(json, Header.class).version() > VERSION) {
                return setAside("was written by a newer version");
            }
            Migrated migrated = migrate(Json.read(json, Content.class), stored);
            wasRead = true;
            return Optional.of(migrated);
        } catch (IOException | RuntimeException e) {
            return setAside("is damaged or unreadable");
        }
    }

    private Migrated migrate(Content json, EngineCheckpoint stored) {
        Bookmarks bookmarks = Bookmarks.empty();
        json.streams().forEach((name, point) -> bookmarks.streams().put(name, point.toPoint()));
        json.sweeps().forEach((namespace, key) -> bookmarks.sweeps().put(Namespace.parse(namespace), keys.apply(key)));
        List<Finding> open = json.open().stream().map(this::finding).toList();
        List<Finding> resolved = json.resolved().stream().map(this::finding).toList();
        Set<String> stillOpen =
                open.stream().map(finding -> finding.episode().id()).collect(Collectors.toSet());
        Stream<Finding> superseded = stored.open().stream()
                .filter(finding -> !stillOpen.contains(finding.episode().id()))
                .map(finding ->
                        finding.ended(Outcome.LOST_SIGHT, finding.episode().lastSeenAt()));
        List<TrackedDocument> documents =
                json.documents().stream().map(each -> each.toDocument(keys)).toList();
        return new Migrated(
                new SavedState(bookmarks, stored.with(open, resolved, documents)),
                Stream.concat(superseded, resolved.stream()).toList());
    }

    /** That release alerted on all but context at once, and an upgrade must not end those alerts. */
    private Finding finding(StoredDiagnosis json) {
        Finding finding = Finding.opened(json.toDiagnosis(keys, null, Course.USUAL), Instant.parse(json.startedAt()));
        if (finding.severity() != INFO) {
            finding = finding.withAlerting(new Alerting(
                    true, "it was alerting before the upgrade", finding.startedAt(), null, false, "", "", Map.of()));
        }
        return json.resolvedAt().isEmpty() ? finding : finding.ended(Outcome.CLEARED, Instant.parse(json.resolvedAt()));
    }

    private Optional<Migrated> setAside(String why) {
        try {
            note = StateDirectory.setAside(file, why);
        } catch (IOException e) {
            note = file + " " + why + ", and cannot be moved";
        }
        LOG.warn("{}", note);
        return Optional.empty();
    }

    /** Call it once the history holds what was read. The file is kept for a way back. */
    public void retire() throws IOException {
        if (wasRead) {
            Files.move(file, file.resolveSibling("state.json.migrated"), StandardCopyOption.REPLACE_EXISTING);
            wasRead = false;
            LOG.info("Moved the content of {} into the history", file);
        }
    }

    /** What the user should know about the file, or empty. */
    public String note() {
        return note;
    }
}
