package io.mongowatch.offline;

import static java.util.stream.Collectors.joining;

import io.mongowatch.finding.Finding;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Minutes;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.Unit;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * What the servers' own files tell of a period.
 *
 * @param episodes oldest first, like the events
 * @param plots for the gravest episodes, by the episode's id
 * @param unjudged where and when the rules could not judge, in sentences
 * @param unseen those, and all else that the files could not show
 */
public record Postmortem(
        String cluster,
        Period period,
        List<Member> members,
        List<Finding> episodes,
        List<MemberEvent> events,
        LoggedQueries queries,
        List<Plot> overview,
        Map<String, List<Plot>> plots,
        List<String> unjudged,
        List<String> unseen,
        List<InputFile> inputs) {
    public static final Comparator<Finding> GRAVEST_FIRST = Comparator.comparing(
                    (Finding finding) -> finding.episode().peak().severity())
            .thenComparingLong(finding -> -periodOf(finding).millis());

    private static final int MAX_PLOTTED = 30;
    private static final int MAX_PROBLEMS = 3;

    /** One server. It is judged if it holds data, and the files have its samples. */
    public record Member(
            MemberId id, String version, boolean router, Period sampled, Period logged, Map<Peak, Double> peaks) {
        public boolean isJudged() {
            return !router && !sampled.isEmpty();
        }
    }

    /** A figure whose worst value is reported. */
    public enum Peak implements Labelled {
        MEMORY(Unit.BYTES),
        CONNECTIONS(Unit.COUNT),
        LAG(Unit.SECONDS),
        OPLOG_WINDOW(Unit.SECONDS),
        HISTORY_STORE(Unit.BYTES);

        public final Unit unit;

        Peak(Unit unit) {
            this.unit = unit;
        }
    }

    /** What is to be read, and by which settings it is judged. Charts take time, so they are drawn only if wanted. */
    public record Request(List<Path> paths, Period period, String cluster, Tuning tuning, boolean charts) {}

    /** Throws {@link Unreadable} if there is nothing to report on. */
    public static Postmortem of(Request request, Progress progress) {
        try (Spill spill = new Spill()) {
            Collected collected = new Collected(spill, request.period());
            List<InputFile> inputs = read(request.paths(), collected, progress);
            Period period = covered(inputs, request.period());
            FileReplay replay = new FileReplay(collected, request.cluster(), request.tuning());
            List<Finding> episodes = replay.run(progress);
            List<Finding> plotted = episodes.stream()
                    .sorted(GRAVEST_FIRST)
                    .limit(request.charts() ? MAX_PLOTTED : 0)
                    .toList();
            progress.begin("Drawing", plotted.size() + 1L);
            Map<String, List<Plot>> plots = new HashMap<>();
            for (Finding episode : plotted) {
                plots.put(episode.episode().id(), Plots.of(episode, collected, period));
                progress.advance(1);
            }
            List<String> unjudged = Unseen.unjudged(collected, replay, period);
            return new Postmortem(
                    request.cluster(),
                    period,
                    collected.servers.all().stream()
                            .map(server -> member(server, replay, period))
                            .toList(),
                    episodes,
                    collected.events.all(),
                    LoggedQueries.of(collected.runs, request.tuning()),
                    request.charts() ? Plots.overview(collected, period) : List.of(),
                    plots,
                    unjudged,
                    Unseen.all(unjudged, collected, replay, inputs),
                    inputs);
        }
    }

    private static List<InputFile> read(List<Path> paths, Collected collected, Progress progress) {
        ExecutorService workers =
                Executors.newFixedThreadPool(Math.min(4, Runtime.getRuntime().availableProcessors()));
        InputWalk walk = new InputWalk(new FileReader(collected, workers), progress);
        try {
            walk.read(paths);
        } finally {
            workers.shutdownNow();
        }
        collected.runs.flush();
        collected.servers.settle();
        return walk.inputs.stream()
                .sorted(Comparator.comparing(InputFile::path))
                .toList();
    }

    private static Period covered(List<InputFile> inputs, Period asked) {
        Period all = inputs.stream().map(InputFile::period).reduce(Period.NONE, Period::and);
        if (all.isEmpty()) {
            List<String> problems = inputs.stream()
                    .map(file -> file.path() + ": " + file.problem())
                    .toList();
            throw new Unreadable(
                    problems.isEmpty()
                            ? "there is no diagnostic data and no log in these paths"
                            : problems.stream().limit(MAX_PROBLEMS).collect(joining("; "))
                                    + (problems.size() > MAX_PROBLEMS ? "; nor can any other file be read" : ""));
        }
        if (!all.meets(asked)) {
            throw new Unreadable("the files have nothing between --since and --until: they reach from "
                    + Minutes.format(Instant.ofEpochMilli(all.fromMillis())) + " to "
                    + Minutes.format(Instant.ofEpochMilli(all.untilMillis())));
        }
        return all.within(asked);
    }

    private static Member member(Server server, FileReplay replay, Period period) {
        return new Member(
                server.id(),
                server.version.text(),
                server.router,
                server.sampled().within(period),
                server.logged().within(period),
                replay.members.stream()
                        .filter(each -> each.server.equals(server))
                        .findFirst()
                        .map(each -> each.peaks.worst())
                        .orElse(Map.of()));
    }

    /** From its onset until it was last seen under way. */
    public static Period periodOf(Finding finding) {
        return new Period(
                finding.startedAt().toEpochMilli(),
                finding.episode().lastSeenAt().toEpochMilli());
    }
}
