package io.mongowatch.history;

import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static io.mongowatch.finding.EvidenceKeys.FIELDS;
import static io.mongowatch.finding.EvidenceKeys.KEY_VALUE;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.finding.Severity.CRITICAL;
import static io.mongowatch.model.Unit.RATIO;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.FindingId;
import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.source.BsonKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StateFileTest {
    private static final Namespace ORDERS = new Namespace("shop", "a.b");
    private static final Key KEY = BsonKey.parse("{_id: {$numberLong: '7'}}");
    private static final SavedState SAVED = new SavedState(
            new Bookmarks(Map.of("s1", new ResumePoint(7_500_000_000_000_000_001L, 3)), Map.of(ORDERS, KEY)),
            new EngineCheckpoint(
                    List.of(new Finding(
                            Detectors.specs()
                                    .get(0)
                                    .diagnose(new FindingId("document_growth", List.of(ORDERS, KEY)), CRITICAL)
                                    .in(ORDERS)
                                    .on("s1")
                                    .summary("Grows.")
                                    .culprit("a")
                                    .remedy("Split it.")
                                    .headline(SIZE_BYTES, 5)
                                    .with(EvidenceKey.table("by", RATIO), Map.of("s1", 1.0))
                                    .with(EvidenceKey.flag("running"), true)
                                    .with(FIELDS, List.of("a.b"))
                                    .with(KEY_VALUE, KEY)
                                    .with(FIELD, "a.b")
                                    .with(CAUSE, "x")
                                    .confirmedBy(new Confirm("shown", "hidden")),
                            Instant.ofEpochSecond(1000),
                            null,
                            null)),
                    List.of(),
                    List.of(new TrackedDocument(ORDERS, KEY, "s1", "a.b", List.of(new Point(1, 2)), 0))));

    @TempDir
    Path directory;

    @Test
    void whatIsSavedIsLoaded() {
        new StateFile(directory.resolve("new"), BsonKey::parse).save(SAVED);
        assertThat(new StateFile(directory.resolve("new"), BsonKey::parse).load())
                .isEqualTo(SAVED);
    }

    @Test
    void aFileOfVersionOneOpensWhole() throws IOException {
        Files.copy(Path.of("src/test/resources/state-v1.json"), directory.resolve("state.json"));
        assertThat(new StateFile(directory, BsonKey::parse).load()).isEqualTo(SAVED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "{\"version\": 1, \"str", "{\"version\": 1}", "{\"version\": 2}"})
    void aDamagedOrNewerFileIsSetAsideAndReported(String content) throws IOException {
        Files.writeString(directory.resolve("state.json"), content);
        StateFile file = new StateFile(directory, BsonKey::parse);
        assertThat(file.load()).isEqualTo(SavedState.empty());
        file.save(SAVED);
        assertThat(directory.resolve(file.note().replaceAll(".* set aside as ", "")))
                .hasContent(content);
    }
}
