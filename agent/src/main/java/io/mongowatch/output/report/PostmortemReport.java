package io.mongowatch.output.report;

import static java.util.stream.Collectors.joining;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Unit;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.offline.InputFile;
import io.mongowatch.offline.LoggedQueries;
import io.mongowatch.offline.MemberEvent;
import io.mongowatch.offline.Period;
import io.mongowatch.offline.Postmortem;
import io.mongowatch.output.Build;
import io.mongowatch.output.EpisodeWords;
import io.mongowatch.output.EvidenceWords;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A post-mortem for someone who was not there: what happened, when, why, and what the files could not show. */
public final class PostmortemReport {
    private static final int TOLD_EPISODES = 3;
    private static final int TOLD_BLIND_SPOTS = 3;
    private static final int SHOWN_ROWS = 25;
    private static final int SHOWN_QUERIES = 10;
    private static final int SHOWN_EPISODES = 30;

    /** A minute to learn what is usual, and half a minute of harm. */
    private static final long LEAST_JUDGED_MILLIS = 90_000;

    private final Postmortem result;
    private final Markup page;

    private PostmortemReport(Postmortem result, Markup page) {
        this.result = result;
        this.page = page;
    }

    public static String text(Postmortem result) {
        return new PostmortemReport(result, new PlainText()).write();
    }

    public static String html(Postmortem result) {
        return new PostmortemReport(result, new Html()).write();
    }

    public static String markdown(Postmortem result) {
        return new PostmortemReport(result, new Markdown()).write();
    }

    /** What happened, in a few sentences. */
    public static List<String> summary(Postmortem result) {
        List<Finding> told = result.episodes().stream()
                .sorted(Postmortem.GRAVEST_FIRST)
                .limit(TOLD_EPISODES)
                .toList();
        Stream<String> episodes = told.stream()
                .map(episode -> at(episode.startedAt().toEpochMilli()) + ", for " + length(episode) + ": "
                        + episode.diagnosis().summary());
        Stream<String> events = result.events().stream()
                .filter(event -> event.kind().isHarm()
                        || event.kind() == MemberEvent.Kind.ELECTION
                        || event.kind() == MemberEvent.Kind.RESTART)
                .collect(Collectors.groupingBy(MemberEvent::kind))
                .values()
                .stream()
                .map(alike -> at(alike.get(0).period().fromMillis()) + ": "
                        + alike.get(0).summary()
                        + (alike.size() > 1
                                ? " The timeline has " + Unit.COUNT.format(alike.size() - 1.0) + " more of the kind."
                                : ""));
        List<String> sentences =
                new ArrayList<>(Stream.concat(episodes, events).sorted().toList());
        long judgedMillis = result.members().stream()
                .filter(Postmortem.Member::isJudged)
                .mapToLong(member -> member.sampled().millis())
                .max()
                .orElse(-1);
        if (result.episodes().size() > told.size()) {
            sentences.add(
                    "The timeline has " + Words.counted(result.episodes().size() - told.size(), "more episode") + ".");
        } else if (judgedMillis < 0) {
            sentences.add("Without the diagnostic.data of a mongod, slowdowns, lag and memory cannot be judged.");
        } else if (told.isEmpty() && judgedMillis < LEAST_JUDGED_MILLIS) {
            sentences.add("The diagnostic data covers too short a time to show a slowdown.");
        } else if (told.isEmpty() && result.unjudged().isEmpty()) {
            sentences.add("No slowdown was found, and no trouble with lag, the oplog, memory or connections.");
        } else if (told.isEmpty()) {
            sentences.add("No slowdown or other episode was found, but not everything could be judged.");
            result.unjudged().stream().limit(TOLD_BLIND_SPOTS).forEach(sentences::add);
        }
        result.queries().shapes().stream()
                .findFirst()
                .ifPresent(query -> sentences.add("The costliest slow query was " + describe(query) + ", with "
                        + Unit.SECONDS.format(query.runs().seconds()) + " in all."));
        return sentences;
    }

    private static String at(long millis) {
        return EpisodeWords.second(Instant.ofEpochMilli(millis));
    }

    private static String length(Finding episode) {
        return (episode.episode().end() == null
                                || episode.episode().endedAfter().isPresent()
                        ? "at least "
                        : "")
                + Unit.SECONDS.format(Math.rint(Postmortem.periodOf(episode).millis() / 1000.0));
    }

    private static String describe(LoggedQueries.Query query) {
        return query.text() + " on " + query.namespace()
                + (query.apps().isEmpty()
                        ? ""
                        : " from " + Printable.listed(List.copyOf(query.apps().keySet()), 2));
    }

    private static String span(Period period) {
        return period.isEmpty() ? "none" : at(period.fromMillis()) + " to " + at(period.untilMillis());
    }

    private String write() {
        page.title("Post-mortem of " + Words.counted(result.members().size(), "server") + ", " + span(result.period())
                + " UTC");
        page.heading("What happened");
        page.bullets(summary(result));
        timeline();
        episodes();
        queries();
        servers();
        page.heading("What the files could not show");
        page.bullets(result.unseen());
        files();
        page.paragraph("Made by mongowatch " + Build.current().version()
                + ". It holds names of hosts, collections, fields and applications, and no values.");
        return page.finish();
    }

    /** Where there are many, the gravest are listed and the rest folded away. */
    private void timeline() {
        page.heading("Timeline");
        page.timeline(result);
        page.plots(result.overview());
        Stream<List<String>> episodes = result.episodes().stream()
                .sorted(Postmortem.GRAVEST_FIRST)
                .map(episode -> List.of(
                        at(episode.startedAt().toEpochMilli()),
                        Words.heading(episode.diagnosis()) + ", for " + length(episode)
                                + (episode.diagnosis().culprit().isEmpty()
                                        ? ""
                                        : ": " + episode.diagnosis().culprit()) + "."));
        List<MemberEvent> events = result.events().stream()
                .sorted(Comparator.comparing(MemberEvent::kind))
                .toList();
        Function<MemberEvent, List<String>> row =
                event -> List.of(at(event.period().fromMillis()), event.summary());
        Predicate<MemberEvent> grave = event -> event.kind().compareTo(MemberEvent.Kind.RESTART) <= 0;
        List<List<String>> rows = Stream.of(
                        events.stream().filter(grave).map(row),
                        episodes,
                        events.stream().filter(grave.negate()).map(row))
                .flatMap(part -> part)
                .toList();
        if (rows.isEmpty()) {
            page.paragraph("No episodes and no events.");
        }
        page.shortened(
                rows,
                SHOWN_ROWS,
                "lesser event",
                some -> page.table(
                        List.of("Time", "What happened"),
                        some.stream()
                                .sorted(Comparator.comparing(cells -> cells.get(0)))
                                .toList()));
    }

    private void episodes() {
        if (!result.episodes().isEmpty()) {
            page.heading("Episodes");
        }
        page.shortened(
                result.episodes().stream().sorted(Postmortem.GRAVEST_FIRST).toList(),
                Math.min(SHOWN_EPISODES, page.room()),
                "lesser episode",
                some -> some.stream()
                        .sorted(Comparator.comparing(Finding::startedAt))
                        .forEach(this::episode));
    }

    private void episode(Finding episode) {
        Diagnosis said = episode.diagnosis();
        page.finding(
                episode.episode().peak().severity(),
                Words.heading(said) + ", from " + at(episode.startedAt().toEpochMilli()) + " for " + length(episode));
        page.paragraph(said.summary() + (episode.episode().end() == null ? " The files do not show its end." : ""));
        page.plots(result.plots().getOrDefault(episode.episode().id(), List.of()));
        page.evidence(EvidenceWords.of(said));
        page.labelled(
                "If it comes again",
                said.remedy() + " The manual has the steps in runbooks/" + DetectorSpec.alertName(said.kind())
                        + ".md.");
    }

    private void queries() {
        LoggedQueries queries = result.queries();
        if (!queries.shapes().isEmpty()) {
            page.heading("The costliest slow queries");
        }
        page.shortened(
                queries.shapes(),
                SHOWN_QUERIES,
                "more shape",
                some -> page.table(
                        List.of("Time", "Runs", "Examined in each", "Query", "Plans"),
                        some.stream()
                                .map(query -> List.of(
                                        Unit.SECONDS.format(query.runs().seconds()),
                                        Unit.COUNT.format(query.runs().executions()),
                                        examined(query.runs()),
                                        describe(query),
                                        query.plans().stream()
                                                .map(LoggedQueries.PlanUse::plan)
                                                .collect(joining("; "))))
                                .toList()));
        if (!queries.withSeveralPlans().isEmpty()) {
            page.heading("Queries that changed their plan");
        }
        for (LoggedQueries.Query query : queries.withSeveralPlans()) {
            page.paragraph(describe(query));
            page.shortened(
                    query.plans(),
                    SHOWN_QUERIES,
                    "more plan",
                    some -> page.table(
                            List.of("Logged", "Runs", "Each took", "Examined in each", "Plan"),
                            some.stream()
                                    .map(use -> List.of(
                                            span(use.period()),
                                            Unit.COUNT.format(use.runs().executions()),
                                            Unit.SECONDS.format(use.runs().seconds()
                                                    / use.runs().executions()),
                                            examined(use.runs()),
                                            use.plan()))
                                    .toList()));
        }
    }

    private static String examined(Runs runs) {
        return Unit.COUNT.format(Math.rint(runs.examined() / runs.executions()));
    }

    private void servers() {
        page.heading("The servers at their worst");
        List<String> headings =
                List.of("Server", "Version", "Memory", "Connections", "Lag", "Oplog window", "History store");
        page.shortened(
                result.members(),
                SHOWN_ROWS,
                "more server",
                some -> page.table(
                        headings,
                        some.stream()
                                .map(member -> Stream.concat(
                                                Stream.of(
                                                        member.id().host() + (member.router() ? " (mongos)" : ""),
                                                        member.version()),
                                                Stream.of(Postmortem.Peak.values())
                                                        .map(peak -> Optional.ofNullable(member.peaks()
                                                                        .get(peak))
                                                                .map(peak.unit::format)
                                                                .orElse("-")))
                                        .toList())
                                .toList()));
    }

    /** Those with a problem come first. */
    private void files() {
        page.heading("Files");
        List<InputFile> files = result.inputs().stream()
                .sorted(Comparator.comparing(
                        file -> file.isBlank() || (file.problem().isEmpty() && file.skipped() == 0)))
                .toList();
        page.shortened(
                files,
                SHOWN_ROWS,
                "more file",
                some -> page.table(
                        List.of("File", "Read", "Skipped", "Covers"),
                        some.stream()
                                .map(file -> List.of(
                                        file.path(),
                                        Words.counted(
                                                file.records(),
                                                file.kind() == InputFile.Kind.METRICS ? "sample" : "line"),
                                        Unit.COUNT.format((double) file.skipped()),
                                        file.records() == 0
                                                ? file.problem()
                                                : span(file.period())
                                                        + (file.problem().isEmpty() ? "" : "; " + file.problem())))
                                .toList()));
    }
}
