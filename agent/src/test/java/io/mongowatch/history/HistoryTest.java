package io.mongowatch.history;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.engine.alerting.Acceptance;
import io.mongowatch.engine.alerting.Gravity;
import io.mongowatch.engine.alerting.Habit;
import io.mongowatch.engine.lifecycle.Records;
import io.mongowatch.engine.lifecycle.Watch;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Outcome;
import io.mongowatch.json.Json;
import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.CollectionHour;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.parse.BsonKey;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HistoryTest {
    private static final long NOW = Samples.NOW;
    private static final HistoryQuery ALL = new HistoryQuery(0, Long.MAX_VALUE, "");

    @TempDir
    Path directory;

    private long steadyMillis;
    private History history;
    private SavedState loaded;

    private void open(boolean redact, long maxBytes) {
        close();
        history = new History(directory, BsonKey::parse, redact, maxBytes, () -> steadyMillis);
        loaded = history.load();
    }

    private void open() {
        open(false, History.MAX_FILE_BYTES);
    }

    @AfterEach
    void close() {
        if (history != null) {
            history.close();
        }
    }

    private Path file() {
        return directory.resolve("history.db");
    }

    private void saveSamples() {
        open();
        history.save(Samples.state(), Samples.records(), NOW);
    }

    private void assertHoldsSamples() {
        assertThat(loaded).isEqualTo(Samples.state());
        assertThat(history.read(ALL, List.of()))
                .isEqualTo(new HistoryAnswer(
                        Samples.records().ended(), Samples.records().events(), true));
        assertThat(history.lastHours()).isEqualTo(Samples.records().hours());
        assertThat(history.notes()).isEmpty();
    }

    @Test
    void whatIsSavedIsLoadedFromAPrivateFileUnderAnyName() throws IOException {
        directory = directory.resolve("new dir?a=%20#'");
        saveSamples();
        open();
        assertHoldsSamples();
        assertThat(Files.getPosixFilePermissions(file())).isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    @Test
    void anHourThatTheClockIsSetBackIntoKeepsItsWrites() {
        CollectionHour first = Samples.records().hours().get(0);
        CollectionHour next = new CollectionHour(NOW + 3_600_000, first.namespace(), NOW + 3_600_005, 5, 6, 7, 8);
        CollectionHour again = new CollectionHour(NOW, first.namespace(), NOW + 9, 10, 20, 30, 40);
        for (CollectionHour hour : List.of(first, next, again)) {
            open();
            history.save(Samples.state(), new Records(List.of(), List.of(), List.of(hour)), NOW);
        }
        assertThat(history.hoursOf(first.namespace()))
                .containsExactly(new CollectionHour(NOW, first.namespace(), NOW + 9, 10, 20, 33, 44), next);
    }

    @Test
    void aFileOfVersionOneOpensWhole() throws IOException {
        Files.copy(Path.of("src/test/resources/history-v1.db"), file());
        open();
        assertHoldsSamples();
    }

    @Test
    void whatLeavesTheStateLeavesTheFile() {
        saveSamples();
        history.save(SavedState.empty(), Records.NONE, NOW);
        open();
        assertThat(loaded).isEqualTo(SavedState.empty());
        assertThat(history.read(ALL, List.of()).episodes()).hasSize(2);
    }

    @Test
    void theStateFileOfTheFirstReleaseMigratesWholeAndKeepsAlerting() throws IOException {
        Path released = Path.of("src/test/resources/state-v1.json");
        Files.copy(released, directory.resolve("state.json"));
        open();
        // An agent that dies before its first save has lost nothing.
        open();
        history.save(loaded, Records.NONE, NOW);
        open();
        assertThat(directory.resolve("state.json")).doesNotExist();
        assertThat(directory.resolve("state.json.migrated")).hasSameBinaryContentAs(released);
        assertThat(loaded.bookmarks()).isEqualTo(Samples.BOOKMARKS);
        assertThat(loaded.memory().documents()).containsExactly(Samples.DOCUMENT);
        assertThat(loaded.memory().open())
                .extracting(
                        Finding::diagnosis,
                        Finding::startedAt,
                        finding -> finding.alerting().on())
                .containsExactly(tuple(
                        Samples.diagnosis(Samples.KEY).confirmedBy(new Confirm("shown", "hidden")),
                        Instant.ofEpochSecond(1000),
                        true));
    }

    @Test
    void aStateFileThatARealAgentWroteMigratesWhole() throws IOException {
        Path recorded = Path.of("src/test/resources/state-v1-recorded.json");
        JsonNode written = Json.tree(Files.readString(recorded));
        Files.copy(recorded, directory.resolve("state.json"));
        open();
        history.save(loaded, Records.NONE, NOW);
        assertThat(directory.resolve("state.json")).doesNotExist();
        open();
        assertThat(loaded.memory().open()).extracting(Finding::id).isEqualTo(each(written.get("open"), "id"));
        assertThat(loaded.memory().resolved()).extracting(Finding::id).isEqualTo(each(written.get("resolved"), "id"));
        assertThat(loaded.memory().documents())
                .extracting(document -> document.key().json())
                .hasSameElementsAs(each(written.get("documents"), "key"));
        assertThat(loaded.memory().documents())
                .anySatisfy(document ->
                        assertThat(document.sizes()).hasSize(6).startsWith(new Point(1_798_301_919_336L, 9_243_204)));
        ResumePoint point = new ResumePoint(7_723_648_304_101_195_777L, 0);
        assertThat(loaded.bookmarks().streams()).isEqualTo(Map.of("shard1", point, "shard2", point));
        assertThat(loaded.bookmarks().sweeps())
                .isEqualTo(Map.of(
                        Namespace.parse("forum_wcq.items"),
                        BsonKey.parse("{_id: {$oid: '65000000000000000001d4bf'}}")));
    }

    private static List<String> each(JsonNode items, String field) {
        List<String> texts = new ArrayList<>();
        items.forEach(item -> texts.add(item.get(field).asText()));
        return texts;
    }

    @Test
    void aReturnToTheFirstReleaseAndBackKeepsTheHistory() throws IOException {
        saveSamples();
        Files.copy(Path.of("src/test/resources/state-v1.json"), directory.resolve("state.json"));
        open();
        assertThat(loaded.memory().open()).extracting(Finding::startedAt).containsExactly(Instant.ofEpochSecond(1000));
        assertThat(loaded.memory().habits()).hasSize(1);
        assertThat(history.read(ALL, List.of()).episodes())
                .extracting(finding -> finding.episode().end().outcome())
                .containsExactly(Outcome.LOST_SIGHT, Outcome.FINISHED, Outcome.FINISHED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "{\"version\": 1, \"str", "{\"version\": 1}", "{\"version\": 2}"})
    void aDamagedOrNewerStateFileIsSetAsideAndReported(String content) throws IOException {
        Files.writeString(directory.resolve("state.json"), content);
        open();
        assertThat(loaded).isEqualTo(SavedState.empty());
        assertThat(setAside()).hasContent(content);
    }

    private Path setAside() {
        assertThat(history.notes()).hasSize(1);
        return directory.resolve(history.notes().get(0).replaceAll(".* set aside as ", ""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"noise", "cut", "page", "PRAGMA user_version = 2", "UPDATE carried SET body = '{'"})
    void aDamagedOrNewerHistoryIsSetAsideAndANewOneBegun(String damage) throws IOException, SQLException {
        saveSamples();
        close();
        byte[] bytes = Files.readAllBytes(file());
        switch (damage) {
            case "noise" -> Files.writeString(file(), "not a database, but long enough to be read as one");
            case "cut" -> Files.write(file(), Arrays.copyOf(bytes, bytes.length / 2));
            case "page" -> {
                Arrays.fill(bytes, 3 * 4096, 4 * 4096, (byte) 0x5a);
                Files.write(file(), bytes);
            }
            default -> {
                try (Sql sql = new Sql(file())) {
                    sql.execute(damage);
                }
            }
        }
        byte[] damaged = Files.readAllBytes(file());
        saveSamples();
        assertThat(loaded).isEqualTo(SavedState.empty());
        assertThat(setAside()).hasBinaryContent(damaged);
        assertThat(history.isSaving()).isTrue();
        open();
        assertHoldsSamples();
    }

    @Test
    void damageWhileRunningCostsThePastButNotTheState() throws IOException {
        saveSamples();
        Files.write(file(), new byte[8192]);
        history.save(Samples.state(), Records.NONE, NOW);
        history.save(Samples.state(), Records.NONE, NOW);
        assertThat(setAside()).exists();
        open();
        assertThat(loaded).isEqualTo(Samples.state());
    }

    @Test
    void whatCannotBeSavedIsServedFromMemoryAndSavedLater() throws IOException {
        Path obstacle = Files.createFile(directory.resolve("in the way"));
        directory = obstacle.resolve("state");
        saveSamples();
        assertThat(history.isSaving()).isFalse();
        assertThat(history.notes()).singleElement().asString().contains("cannot be saved");
        assertThat(history.read(ALL, List.of()).episodes())
                .isEqualTo(Samples.records().ended());
        Files.delete(obstacle);
        history.save(Samples.state(), Records.NONE, NOW);
        assertThat(history.isSaving()).isTrue();
        open();
        assertHoldsSamples();
    }

    @Test
    void withoutADirectoryItAnswersTheSameAndSaysThatItWillBeLost() {
        directory = null;
        saveSamples();
        assertThat(history.read(ALL, List.of()).episodes())
                .isEqualTo(Samples.records().ended());
        assertThat(history.notes()).singleElement().asString().contains("will be lost");
    }

    @Test
    void aQueryGetsWhatOverlapsItNewestFirst() {
        saveSamples();
        Finding open = Samples.finding(BsonKey.parse("{_id: 1}"), NOW, null);
        Finding newer = Samples.records().ended().get(0);
        Finding older = Samples.records().ended().get(1);
        assertThat(history.read(new HistoryQuery(NOW - 150_000, NOW, ""), List.of(open, newer))
                        .episodes())
                .containsExactly(open, newer);
        assertThat(history.read(new HistoryQuery(0, NOW - 300_000, ""), List.of(open)))
                .isEqualTo(new HistoryAnswer(List.of(older), List.of(), true));
        assertThat(history.read(new HistoryQuery(0, NOW, older.id()), List.of(open))
                        .episodes())
                .containsExactly(newer, older);
        assertThat(history.read(new HistoryQuery(NOW - 6000, NOW - 5500, ""), List.of())
                        .events())
                .extracting(ClusterEvent::summary)
                .containsExactly("Away.");
    }

    @ParameterizedTest
    @CsvSource({"34, true", "36, false"})
    void itKeepsThirtyFiveDays(int days, boolean kept) {
        saveSamples();
        steadyMillis += Duration.ofDays(days).toMillis();
        history.save(Samples.state(), Records.NONE, NOW + steadyMillis);
        HistoryAnswer past = history.read(ALL, List.of());
        assertThat(List.of(past.episodes(), past.events(), history.lastHours()))
                .allMatch(rows -> rows.isEmpty() != kept);
    }

    private void runFor(Duration time, Duration clockAhead) {
        for (int save = 0; save < 10; save++) {
            steadyMillis += time.toMillis() / 10;
            history.save(Samples.state(), Records.NONE, NOW + steadyMillis + clockAhead.toMillis());
        }
    }

    @ParameterizedTest
    @CsvSource({"PT20S, running", "PT9H, running", "P6D, restarted", "PT9H, upgraded"})
    void aWrongClockDeletesNothing(Duration time, String agent) throws IOException {
        if (agent.equals("upgraded")) {
            Files.copy(Path.of("src/test/resources/history-v1.db"), file());
        } else {
            saveSamples();
        }
        for (int run = 0; run < 2; run++) {
            if (!agent.equals("running")) {
                open();
            }
            runFor(time.dividedBy(2), Duration.ofDays(36));
        }
        runFor(Duration.ofDays(8), Duration.ZERO);
        open();
        assertHoldsSamples();
    }

    @Test
    void aLeapThatHasStoodForAWeekIsBelieved() {
        saveSamples();
        open();
        runFor(Duration.ofDays(9), Duration.ofDays(36));
        assertThat(history.read(ALL, List.of()).episodes()).isEmpty();
    }

    @Test
    void hoursThatAWrongClockWroteDoNotHideTheRealOnes() {
        saveSamples();
        long future = NOW + Duration.ofDays(36).toMillis();
        CollectionHour wrong = new CollectionHour(future, Samples.ORDERS, future, 1, 1, 1, 1);
        history.save(Samples.state(), new Records(List.of(), List.of(), List.of(wrong)), future);
        runFor(Duration.ofSeconds(20), Duration.ZERO);
        open();
        assertThat(history.lastHours()).isEqualTo(Samples.records().hours());
    }

    private static ClusterEvent event(ClusterEvent.Kind kind, long atMillis, long lengthMillis, String summary) {
        return new ClusterEvent(atMillis, OptionalLong.of(atMillis + lengthMillis), kind, null, "", summary);
    }

    private void save(ClusterEvent... events) {
        history.save(SavedState.empty(), new Records(List.of(), List.of(events), List.of()), NOW);
    }

    @Test
    void eachOutageIsReadOnceAsLastRecordedAndMigrationsDoNotPushItOut() {
        open();
        save(event(ClusterEvent.Kind.OUTAGE, NOW - 90_000, 5000, "At least 5 s."));
        save(
                event(ClusterEvent.Kind.OUTAGE, NOW - 90_000, 9000, "9 s."),
                event(ClusterEvent.Kind.OUTAGE, NOW - 60_000, 9000, "9 s."));
        save(IntStream.range(0, 2500)
                .mapToObj(i -> event(ClusterEvent.Kind.MIGRATION, NOW - i, 0, "Moved."))
                .toArray(ClusterEvent[]::new));
        assertThat(history.read(ALL, List.of()).events())
                .filteredOn(event -> event.kind() == ClusterEvent.Kind.OUTAGE)
                .extracting(ClusterEvent::summary)
                .containsExactly("9 s.", "9 s.");
    }

    @Test
    void heldAlertsWorstStatesAndUnreadTimesAreSaved() {
        Finding sample = Samples.finding(Samples.KEY, NOW, Samples.series());
        Finding finding = sample.withWorst(sample.diagnosis().withRemedy("Then."))
                .withCause(sample.cause().inEpisode("0dff4399-x"))
                .withAlerting(sample.alerting()
                        .with(
                                List.of(new Alerting.Raised(Severity.CRITICAL, 1, true)),
                                new Alerting.Outgrown(Instant.ofEpochMilli(NOW), "why")));
        OptionalDouble seven = OptionalDouble.of(7);
        SavedState state = new SavedState(
                Bookmarks.empty(),
                new EngineCheckpoint(
                        List.of(finding),
                        List.of(),
                        List.of(),
                        List.of(),
                        Stream.of("", "updateMany a", null)
                                .map(work -> new Habit(
                                        new Habit.Job("k", AlertRule.AT_ONCE, "shop.a", work, ""),
                                        List.of(new Habit.Run(NOW, seven, 4, 0b1001))))
                                .toList(),
                        List.of(new Acceptance(
                                "id",
                                List.of("a", "b"),
                                new Gravity(Severity.WARNING, seven, seven, seven, Gravity.Failure.REFUSING),
                                "e")),
                        new Watch(5, NOW, NOW - 9000, List.of(new Watch.Span(0, NOW - 9000)))));
        open();
        history.save(state, Records.NONE, NOW);
        open();
        assertThat(loaded).isEqualTo(state);
    }

    private static Finding stored(String kind, String field, String summary) {
        Diagnosis diagnosis = Diagnosis.of(new FindingId(kind, List.of(summary)), Severity.WARNING)
                .summary(summary)
                .culprit(FieldPaths.root(field))
                .with(EvidenceKeys.FIELD, field)
                .with(EvidenceKeys.TOP_WRITERS, Map.of("shop.a (c4nary@x)", 5.0))
                .confirmedBy(Confirm.of(""));
        return Finding.opened(diagnosis, Instant.ofEpochMilli(NOW));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void redactionTakesPathsOutOfStoredSentencesEventsAndLeftovers(boolean onceRedacted) throws Exception {
        List<Finding> findings = List.of(
                stored("document_growth", "inbox", "It is full; the field inbox.c4nary b. Jr is growing. So."),
                stored("document_growth", "inbox.c4nary", "5 keep growing in the field inbox.c4nary; the worst, of 2"),
                stored("large_document", "c4nary@x.y", "Its largest field is c4nary@x."),
                stored("replication_lag", "", "The top writer is shop.a (c4nary@x), with 5 B/s."),
                stored("query_scan", "", "Reads scan. The index c4nary@x_1 was dropped."));
        open();
        history.save(
                new SavedState(Bookmarks.empty(), EngineCheckpoint.EMPTY.with(findings, List.of(), List.of())),
                new Records(
                        findings.stream()
                                .map(finding -> finding.ended(Outcome.CLEARED, Instant.ofEpochMilli(NOW)))
                                .toList(),
                        List.of(
                                event(ClusterEvent.Kind.INDEX_CREATED, NOW, 1, "The index seen.c4nary_1 was created."),
                                event(
                                        ClusterEvent.Kind.INDEX_CREATED,
                                        NOW,
                                        1,
                                        "The index seen.c4nary2_1 was created.")),
                        List.of()),
                NOW);
        close();
        Files.copy(file(), directory.resolve("history.db.set-aside-1"));
        for (String name : List.of(
                "history.db.set-aside-2",
                "load.db.set-aside-1",
                "queries.db.set-aside-1",
                "state.json.set-aside-1",
                "state.json.new")) {
            Files.writeString(directory.resolve(name), "c4nary");
        }
        if (onceRedacted) {
            try (Sql sql = new Sql(file())) {
                sql.execute("INSERT INTO flags VALUES ('redacted')");
            }
        }

        open(true, History.MAX_FILE_BYTES);
        HistoryAnswer past = history.read(ALL, List.of());
        assertThat(past.toString()).doesNotContain("c4nary").contains("the field inbox is growing. So.");
        assertThat(past.events()).hasSize(2);
        List<Finding> open = loaded.memory().open().stream()
                .map(finding -> finding.reworded(Diagnosis::redacted))
                .toList();
        history.save(
                new SavedState(Bookmarks.empty(), EngineCheckpoint.EMPTY.with(open, List.of(), List.of())),
                Records.NONE,
                NOW);
        assertThat(directory.toFile().list()).containsExactly("history.db");
        assertThat(Files.readString(file(), StandardCharsets.ISO_8859_1).contains("c4nary"))
                .isFalse();
        assertThat(history.read(ALL, List.of()).events()).hasSameElementsAs(past.events());
    }

    @Test
    void aSetAsideHistoryThatHoldsNoKeysIsKeptUnderRedaction() throws SQLException {
        open(true, History.MAX_FILE_BYTES);
        save();
        close();
        try (Sql sql = new Sql(file())) {
            sql.execute("PRAGMA user_version = 2");
        }
        open(true, History.MAX_FILE_BYTES);
        save();
        assertThat(setAside()).exists();
    }

    @Test
    void aFloodStaysWithinTheLimitAndPushesOutOnlyItsOwnKind() {
        open(false, MIB);
        history.save(Samples.state(), Samples.records(), NOW);
        for (int save = 0; save < 40; save++) {
            long start = NOW + save * 100_000L;
            List<Finding> flood = IntStream.range(0, 25)
                    .mapToObj(i -> Samples.ended(Samples.KEY, start + i * 1000L, Samples.series()))
                    .toList();
            history.save(Samples.state(), new Records(flood, List.of(), List.of()), NOW);
            assertThat(history.isSaving()).as("%s", history.notes()).isTrue();
        }
        assertThat(file().toFile().length()).isLessThanOrEqualTo(MIB);
        assertThat(history.notes()).singleElement().asString().contains("has reached its limit");
        HistoryAnswer past = history.read(ALL, List.of());
        assertThat(past.complete()).isFalse();
        assertThat(past.episodes())
                .hasSize(HistoryAnswer.MAX_EPISODES)
                .first()
                .extracting(Finding::startedAt)
                .isEqualTo(Instant.ofEpochMilli(NOW + 3_924_000));
        assertThat(past.events()).isEqualTo(Samples.records().events());
    }

    @Test
    void turningOnRedactionLeavesNoKeyInTheDirectory() throws IOException {
        Key secret = BsonKey.parse("{_id: 'c4nary'}");
        List<Finding> ended = IntStream.range(0, 50)
                .mapToObj(i -> Samples.ended(secret, NOW + i * 1000L, null))
                .toList();
        Files.writeString(directory.resolve("state.json.migrated"), "c4nary");
        for (int round = 0; round < 2; round++) {
            open();
            history.save(
                    new SavedState(new Bookmarks(Map.of(), Map.of(Samples.ORDERS, secret)), EngineCheckpoint.EMPTY),
                    new Records(ended, List.of(), List.of()),
                    NOW);
            assertThat(Files.readString(file(), StandardCharsets.ISO_8859_1)).contains("c4nary");
            open(true, History.MAX_FILE_BYTES);
            assertThat(history.read(ALL, List.of()).episodes())
                    .hasSize(50)
                    .allMatch(finding -> !finding.diagnosis().confirm().text().contains("c4nary"));
            history.save(SavedState.empty(), Records.NONE, NOW);
            for (File each : directory.toFile().listFiles()) {
                assertThat(Files.readString(each.toPath(), StandardCharsets.ISO_8859_1)
                                .contains("c4nary"))
                        .as(each.getName())
                        .isFalse();
            }
            assertThat(history.read(ALL, List.of()).episodes()).hasSize(50);
            assertThat(history.isSaving()).isTrue();
        }
    }
}
