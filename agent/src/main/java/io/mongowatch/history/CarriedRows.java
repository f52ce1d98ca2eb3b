package io.mongowatch.history;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.engine.alerting.Acceptance;
import io.mongowatch.engine.alerting.Gravity;
import io.mongowatch.engine.alerting.Habit;
import io.mongowatch.engine.lifecycle.Watch;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Finding;
import io.mongowatch.history.format.StoredDocument;
import io.mongowatch.history.format.StoredFinding;
import io.mongowatch.history.format.StoredStream;
import io.mongowatch.history.format.StoredValues;
import io.mongowatch.json.Json;
import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Key;
import io.mongowatch.model.Memo;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.TrackedDocument;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the state into rows of the table {@code carried} and back. A row is small, so that a save writes only what has
 * changed.
 */
final class CarriedRows {
    private final Function<String, Key> keys;

    /** The kinds of row. Their names are part of the stored format. */
    enum Kind {
        STREAM,
        SWEEP,
        OPEN,
        RESOLVED,
        DOCUMENT,
        MEMO,
        HABIT,
        ACCEPTANCE,
        WATCH
    }

    record Address(Kind kind, String name) {}

    /** What a row holds, for comparing, and its JSON, which is made only if it has to be written. */
    record Content(Object value, Supplier<String> json) {}

    private record MemoJson(String kind, String namespace, String name, List<List<Number>> points) {}

    private record HabitJson(
            String kind,
            AlertRule alerts,
            String place,
            @JsonSetter(nulls = Nulls.SET) @Nullable String work,
            String appName,
            List<RunJson> runs) {}

    private record RunJson(
            long startedAt,
            @JsonSetter(nulls = Nulls.SET) @Nullable Double size,
            double seconds,
            @JsonSetter(nulls = Nulls.SET) @Nullable Integer hours) {
        Habit.Run toRun() {
            return hours == null
                    ? new Habit.Run(startedAt, StoredValues.optional(size), seconds)
                    : new Habit.Run(startedAt, StoredValues.optional(size), seconds, hours);
        }
    }

    /** The ids of several mutes are parted by spaces. */
    private record AcceptanceJson(
            String mute,
            Severity severity,
            @JsonSetter(nulls = Nulls.SET) @Nullable Double size,
            @JsonSetter(nulls = Nulls.SET) @Nullable Double room,
            @JsonSetter(nulls = Nulls.SET) @Nullable Double secondsLeft,
            @JsonSetter(nulls = Nulls.SET) Gravity.@Nullable Failure failure,
            String worseEpisode) {}

    private record WatchJson(
            double seconds,
            long lastAt,
            @JsonSetter(nulls = Nulls.SET) @Nullable Long sinceAt,
            @JsonSetter(nulls = Nulls.SET) @Nullable List<SpanJson> unread) {}

    private record SpanJson(long since, long until) {}

    CarriedRows(Function<String, Key> keys) {
        this.keys = keys;
    }

    static Map<Address, Content> of(SavedState state) {
        Map<Address, Content> rows = new LinkedHashMap<>();
        EngineCheckpoint memory = state.memory();
        state.bookmarks().streams().forEach((name, point) -> put(rows, Kind.STREAM, name, point, StoredStream::of));
        state.bookmarks()
                .sweeps()
                .forEach((namespace, key) -> put(rows, Kind.SWEEP, namespace.toString(), key, Key::json));
        memory.open().forEach(finding -> put(rows, Kind.OPEN, finding.id(), finding, StoredFinding::of));
        // Rows are read in the order in which they were first written, so the oldest goes first.
        for (int i = memory.resolved().size() - 1; i >= 0; i--) {
            Finding finding = memory.resolved().get(i);
            put(rows, Kind.RESOLVED, finding.episode().id(), finding, StoredFinding::of);
        }
        // Two detectors can follow one document, and the longer record serves both.
        memory.documents().stream()
                .sorted(Comparator.comparingInt(document -> document.sizes().size()))
                .forEach(document -> put(
                        rows,
                        Kind.DOCUMENT,
                        name(document.namespace(), document.key().json()),
                        document,
                        StoredDocument::of));
        memory.memos()
                .forEach(memo -> put(
                        rows,
                        Kind.MEMO,
                        name(memo.kind(), memo.name().namespace(), memo.name().text()),
                        memo,
                        CarriedRows::json));
        memory.habits()
                .forEach(habit -> put(
                        rows,
                        Kind.HABIT,
                        name(
                                habit.job().kind(),
                                habit.job().alerts(),
                                habit.job().place(),
                                habit.job().work() == null
                                        ? null
                                        : "=" + habit.job().work(),
                                habit.job().appName()),
                        habit,
                        CarriedRows::json));
        memory.acceptances()
                .forEach(accepted -> put(rows, Kind.ACCEPTANCE, accepted.findingId(), accepted, CarriedRows::json));
        put(rows, Kind.WATCH, "", memory.watch(), CarriedRows::json);
        return rows;
    }

    private static <T> void put(Map<Address, Content> rows, Kind kind, String name, T value, Function<T, Object> json) {
        rows.put(new Address(kind, name), new Content(value, () -> Json.write(json.apply(value))));
    }

    private static String name(@Nullable Object... parts) {
        return Json.write(
                Stream.of(parts).map(part -> Objects.toString(part, "")).toList());
    }

    private static MemoJson json(Memo memo) {
        return new MemoJson(
                memo.kind(),
                Objects.toString(memo.name().namespace(), ""),
                memo.name().text(),
                StoredValues.pairs(memo.points()));
    }

    private static AcceptanceJson json(Acceptance accepted) {
        Gravity gravity = accepted.gravity();
        return new AcceptanceJson(
                String.join(" ", accepted.mutes()),
                gravity.severity(),
                StoredValues.boxed(gravity.size()),
                StoredValues.boxed(gravity.room()),
                StoredValues.boxed(gravity.secondsLeft()),
                gravity.failure(),
                accepted.worseEpisode());
    }

    private static WatchJson json(Watch watch) {
        return new WatchJson(
                watch.seconds(),
                watch.lastMillis(),
                watch.sinceMillis(),
                watch.unread().stream()
                        .map(span -> new SpanJson(span.sinceMillis(), span.untilMillis()))
                        .toList());
    }

    private static HabitJson json(Habit habit) {
        Habit.Job job = habit.job();
        return new HabitJson(
                job.kind(),
                job.alerts(),
                job.place(),
                job.work(),
                job.appName(),
                habit.runs().stream()
                        .map(run -> new RunJson(
                                run.startedMillis(), StoredValues.boxed(run.size()), run.seconds(), run.hours()))
                        .toList());
    }

    /** Takes each row's JSON, in the order in which the rows were first written. */
    SavedState read(Map<Address, String> rows) {
        Bookmarks bookmarks = Bookmarks.empty();
        List<Finding> open = new ArrayList<>();
        Deque<Finding> resolved = new ArrayDeque<>();
        List<TrackedDocument> documents = new ArrayList<>();
        List<Memo> memos = new ArrayList<>();
        List<Habit> habits = new ArrayList<>();
        List<Acceptance> acceptances = new ArrayList<>();
        Watch watch = Watch.NONE;
        for (Map.Entry<Address, String> row : rows.entrySet()) {
            String name = row.getKey().name();
            String json = row.getValue();
            switch (row.getKey().kind()) {
                case STREAM ->
                    bookmarks
                            .streams()
                            .put(name, Json.read(json, StoredStream.class).toPoint());
                case SWEEP -> bookmarks.sweeps().put(Namespace.parse(name), keys.apply(Json.read(json, String.class)));
                case OPEN -> open.add(finding(json));
                case RESOLVED -> resolved.addFirst(finding(json));
                case DOCUMENT ->
                    documents.add(Json.read(json, StoredDocument.class).toDocument(keys));
                case MEMO -> memos.add(memo(Json.read(json, MemoJson.class)));
                case HABIT -> habits.add(habit(Json.read(json, HabitJson.class)));
                case ACCEPTANCE -> acceptances.add(acceptance(name, Json.read(json, AcceptanceJson.class)));
                case WATCH -> watch = watch(Json.read(json, WatchJson.class));
            }
        }
        return new SavedState(
                bookmarks,
                new EngineCheckpoint(open, List.copyOf(resolved), documents, memos, habits, acceptances, watch));
    }

    Finding finding(String json) {
        return Json.read(json, StoredFinding.class).toFinding(keys);
    }

    private static Memo memo(MemoJson json) {
        return new Memo(
                json.kind(),
                new Memo.Name(StoredValues.namespace(json.namespace()), json.name()),
                StoredValues.points(json.points()));
    }

    private static Habit habit(HabitJson json) {
        return new Habit(
                new Habit.Job(json.kind(), json.alerts(), json.place(), json.work(), json.appName()),
                json.runs().stream().map(RunJson::toRun).toList());
    }

    private static Acceptance acceptance(String findingId, AcceptanceJson json) {
        Gravity gravity = new Gravity(
                json.severity(),
                StoredValues.optional(json.size()),
                StoredValues.optional(json.room()),
                StoredValues.optional(json.secondsLeft()),
                Objects.requireNonNullElse(json.failure(), Gravity.Failure.NONE));
        return new Acceptance(findingId, List.of(json.mute().split(" ")), gravity, json.worseEpisode());
    }

    private static Watch watch(WatchJson json) {
        return new Watch(
                json.seconds(),
                json.lastAt(),
                Objects.requireNonNullElse(json.sinceAt(), 0L),
                Stream.ofNullable(json.unread())
                        .flatMap(List::stream)
                        .map(span -> new Watch.Span(span.since(), span.until()))
                        .toList());
    }
}
