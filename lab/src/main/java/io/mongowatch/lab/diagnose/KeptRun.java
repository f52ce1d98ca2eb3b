package io.mongowatch.lab.diagnose;

import io.mongowatch.json.Json;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The servers' files from a run of the benchmark, beside what really happened. */
public final class KeptRun {
    /** A server writes its newest samples every ten seconds. */
    private static final long LAST_SAMPLES_MILLIS = 12_000;

    private static final String SERVERS = "servers";
    private static final String TRIALS = "trials.json";

    private record Trials(List<Played> trials) {}

    private record Played(
            String name, long onsetMillis, double seconds, double harm, List<Truth> truths, List<String> innocents) {}

    private KeptRun() {}

    static void write(Path directory, List<Node> members, List<Outcome> outcomes) {
        Await.pause(LAST_SAMPLES_MILLIS);
        for (int i = 0; i < members.size(); i++) {
            members.get(i).copyFiles(member(directory, i));
        }
        List<Played> played = outcomes.stream()
                .map(each -> new Played(
                        each.trouble(),
                        each.onsetMillis(),
                        each.seconds(),
                        each.harm(),
                        each.truths(),
                        each.innocents()))
                .toList();
        Scratch.write(directory.resolve(TRIALS), Json.pretty(new Trials(played)));
    }

    /** The primary is the first. */
    public static Path member(Path directory, int number) {
        return directory.resolve(SERVERS).resolve("member" + number);
    }

    /** One post-mortem reads the whole run, and is told nothing of its trials. */
    public static void score(Path directory) {
        ChildProcess command = AgentProcess.command(
                Map.of(), "postmortem", directory.resolve(SERVERS).toString(), "--format", "json");
        if (command.exitCode() != 0) {
            throw new LabException(command.output());
        }
        JsonObject report =
                new JsonObject(command.output().substring(command.output().indexOf('{')));
        List<JsonObject> slowdowns = Http.objects(report, "episodes").stream()
                .filter(episode -> episode.getString("kind").equals("slowdown"))
                .toList();
        List<Outcome> outcomes =
                Json.read(Await.io(() -> Files.readString(directory.resolve(TRIALS))), Trials.class).trials().stream()
                        .map(trial -> outcome(trial, slowdowns))
                        .toList();
        System.out.println("| Trial | Truth | Said | Cause |\n|---|---|---|---|");
        outcomes.forEach(each -> System.out.println(
                "| " + String.join(" | ", each.trouble(), each.truthWords(), each.saidWords(), verdict(each)) + " |"));
        List<Outcome> faults = outcomes.stream()
                .filter(each -> each.counts() && !each.truths().isEmpty())
                .toList();
        List<Outcome> quiet = outcomes.stream()
                .filter(each -> each.counts() && each.truths().isEmpty())
                .toList();
        System.out.println("\nThe right cause: " + DiagnosisBenchmark.share(faults, Outcome::namesTheCause)
                + "\nA wrong cause: " + DiagnosisBenchmark.share(faults, Outcome::namesAnotherCause)
                + "\nBottleneck, cause and culprit right: " + DiagnosisBenchmark.share(faults, Outcome::isRight)
                + "\nA victim blamed: " + DiagnosisBenchmark.share(faults, Outcome::blamesAVictim)
                + "\nSilent on a look-alike: " + DiagnosisBenchmark.share(quiet, Outcome::isRight));
    }

    private static String verdict(Outcome outcome) {
        if (!outcome.counts()) {
            return "void";
        }
        return outcome.isRight() || outcome.namesTheCause() ? "right" : outcome.namesAnotherCause() ? "WRONG" : "none";
    }

    /** A trial is told by the last episode that was under way in its second half. */
    private static Outcome outcome(Played trial, List<JsonObject> slowdowns) {
        Instant onset = Instant.ofEpochMilli(trial.onsetMillis());
        Instant middle = onset.plusMillis(Math.round(500 * trial.seconds()));
        Instant end = onset.plusMillis(Math.round(1000 * trial.seconds()));
        Optional<JsonObject> said = slowdowns.stream()
                .filter(episode -> Instant.parse(episode.getString("started_at"))
                                .isBefore(end)
                        && Instant.parse(episode.getString("last_seen_at")).isAfter(middle))
                .reduce((earlier, later) -> later);
        return new Outcome(
                trial.name(),
                trial.onsetMillis(),
                trial.truths(),
                trial.innocents(),
                trial.harm(),
                said,
                trial.seconds(),
                "");
    }
}
