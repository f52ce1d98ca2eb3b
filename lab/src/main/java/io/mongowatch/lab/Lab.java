package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static java.time.Duration.ofMinutes;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Detectors;
import io.mongowatch.lab.advice.AdviceBenchmark;
import io.mongowatch.lab.advice.AdviceScore;
import io.mongowatch.lab.bench.Benchmark;
import io.mongowatch.lab.bench.PostmortemSpeed;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.diagnose.DiagnosisBenchmark;
import io.mongowatch.lab.diagnose.KeptRun;
import io.mongowatch.lab.faults.FaultRun;
import io.mongowatch.lab.generate.Generated;
import io.mongowatch.lab.incident.Wave;
import io.mongowatch.lab.incident.WaveRun;
import io.mongowatch.lab.month.Month;
import io.mongowatch.lab.month.Score;
import io.mongowatch.lab.month.ScoreTable;
import io.mongowatch.lab.record.ReplyRecorder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** The lab's command line. Run it from the root of the checkout. */
@CommandLine.Command(
        name = "lab",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        description =
                "Real local clusters to try mongowatch on. LAB_MONGODB_VERSION or LAB_MONGODB_BIN chooses the server.")
public final class Lab {
    private Lab() {}

    public static void main(String[] args) {
        System.exit(new CommandLine(new Lab())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    System.err.println(
                            "lab: " + (failure instanceof LabException ? failure.getMessage() : failure.toString()));
                    return 2;
                })
                .execute(args));
    }

    @CommandLine.Command(description = "Plays the six core incidents and a slowdown, and keeps serving.")
    int demo(
            @CommandLine.Option(names = "--exit", description = "Exit at the end, non-zero if an incident was missed.")
                    boolean exit,
            @CommandLine.Option(names = "--monitoring", description = "Also start Prometheus and Alertmanager.")
                    boolean monitoring) {
        return new Demo().run(exit, monitoring, 1);
    }

    @CommandLine.Command(description = "Plays every incident and look-alike, and prints what was found.")
    int scorecard(
            @CommandLine.Option(
                            names = "--seed",
                            defaultValue = "1",
                            paramLabel = "N",
                            description = "Chooses names, key types, sizes and rates.")
                    long seed,
            @CommandLine.Option(
                            names = "--waves",
                            defaultValue = ".*",
                            paramLabel = "REGEX",
                            description = "Only the waves whose names match.")
                    Pattern waves) {
        List<Wave> chosen = Wave.ALL.stream()
                .filter(wave -> waves.matcher(wave.name()).matches())
                .toList();
        if (chosen.isEmpty()) {
            throw new LabException(
                    "the waves are " + Wave.ALL.stream().map(Wave::name).toList());
        }
        Scorecard card = new Scorecard();
        for (Wave wave : chosen) {
            System.err.println("Playing " + wave.name());
            int before = card.faults().size();
            card.play(wave, seed, (cluster, agent, watch) -> watch.run());
            System.err.println("  " + (card.faults().size() - before) + " missed or false");
        }
        System.out.println(card.table());
        card.faults().forEach(System.out::println);
        return card.faults().isEmpty() ? 0 : 1;
    }

    @CommandLine.Command(
            description =
                    "Runs the engine and its history over 30 simulated days, and judges the alerts. Needs no server.")
    int month(
            @CommandLine.Option(
                            names = {"--seed", "--seeds"},
                            defaultValue = "1",
                            paramLabel = "N|A-B",
                            description =
                                    "Chooses the cluster, its jobs and its faults. A range plays a month for each.")
                    String seeds,
            @CommandLine.Option(
                            names = "--only",
                            split = ",",
                            paramLabel = "KIND",
                            description = "Run only these detectors, which is far quicker.")
                    @Nullable
                    Set<String> only,
            @CommandLine.Option(names = "--episodes", description = "Also list every fault, restart and episode.")
                    boolean episodes) {
        Set<String> kinds = Detectors.specs().stream().map(DetectorSpec::kind).collect(Collectors.toSet());
        if (only != null && !kinds.containsAll(only)) {
            throw new LabException("--only takes kinds of finding, such as document_growth");
        }
        Matcher range = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?").matcher(seeds);
        if (!range.matches()) {
            throw new LabException("a seed is a number such as 7, or a range such as 1-20");
        }
        long first = Long.parseLong(range.group(1));
        long last = range.group(2) == null ? first : Long.parseLong(range.group(2));
        if (last < first) {
            throw new LabException("a range of seeds starts with the lower one");
        }
        System.out.println(ScoreTable.HEADER);
        List<Score> scores = new ArrayList<>();
        for (long seed = first; seed <= last; seed++) {
            Score score = Month.play(seed, only == null ? kinds : only);
            scores.add(score);
            System.out.println(ScoreTable.row(String.valueOf(seed), List.of(score)));
        }
        System.out.println(ScoreTable.row("All", scores));
        for (Score score : scores) {
            if (episodes) {
                score.story().forEach(line -> System.out.println("Seed " + score.seed() + ": " + line));
            }
            score.misses().forEach(miss -> System.out.println("Seed " + score.seed() + " missed: " + miss));
        }
        return scores.stream().allMatch(score -> score.misses().isEmpty()) ? 0 : 1;
    }

    @CommandLine.Command(description = "Provokes slowdowns, and scores the diagnoses. Needs Linux and a C compiler.")
    int diagnose(
            @CommandLine.Option(
                            names = "--seed",
                            defaultValue = "1",
                            paramLabel = "N",
                            description = "Chooses names, sizes and rates.")
                    long seed,
            @CommandLine.Option(
                            names = "--trials",
                            defaultValue = ".*",
                            paramLabel = "REGEX",
                            description = "Only the trials whose names match.")
                    Pattern trials,
            @CommandLine.Option(names = "--mongos", description = "Send every client through mongos.") boolean mongos,
            @CommandLine.Option(
                            names = "--keep",
                            paramLabel = "DIR",
                            description = "Keep the servers' files in this new directory, for postmortem.")
                    @Nullable
                    Path keep) {
        return DiagnosisBenchmark.run(trials, seed, mongos, keep) ? 0 : 1;
    }

    @CommandLine.Command(description = "Scores mongowatch postmortem on the files that diagnose --keep has kept.")
    void postmortem(
            @CommandLine.Parameters(paramLabel = "DIR") Path kept,
            @CommandLine.Option(
                            names = "--speed",
                            description = "Time it on 1.4 GB of copies of them instead. Needs jq.")
                    boolean speed) {
        if (speed) {
            PostmortemSpeed.run(KeptRun.member(kept, 0));
        } else {
            KeptRun.score(kept);
        }
    }

    @CommandLine.Command(description = "Builds the indexes that are advised for a hundred shapes, and scores them.")
    int indexes(
            @CommandLine.Option(
                            names = "--seed",
                            defaultValue = "1",
                            paramLabel = "N",
                            description = "Chooses the data and the shapes.")
                    long seed,
            @CommandLine.Option(
                            names = "--minutes",
                            defaultValue = "5",
                            paramLabel = "N",
                            description = "How long the agent watches.")
                    int minutes) {
        AdviceScore score = AdviceBenchmark.run(seed, 60 * minutes);
        score.details().forEach(System.err::println);
        System.out.println(AdviceScore.HEADER + "\n" + score.row("Seed " + seed));
        return score.meetsTheTargets() ? 0 : 1;
    }

    @CommandLine.Command(description = "Measures what the agent costs, beside a baseline. Linux only.")
    void bench(
            @CommandLine.Option(
                            names = "--parts",
                            split = ",",
                            defaultValue = "drain,steady,cold,lookback,idle,polls,sampling,memory,fleet,growth",
                            paramLabel = "PART",
                            description = "Default: ${DEFAULT-VALUE}.")
                    List<Benchmark> parts,
            @CommandLine.Option(names = "--repeats", defaultValue = "3", paramLabel = "N") int repeats,
            @CommandLine.Option(
                            names = "--minutes",
                            defaultValue = "6",
                            paramLabel = "N",
                            description = "How long the parts memory and fleet run.")
                    int minutes) {
        System.out.println("| Measure | Median | Range |");
        parts.forEach(part -> part.run(Math.max(1, repeats), minutes));
    }

    @CommandLine.Command(
            description = "Breaks a cluster and its agents again and again, and checks the agents after each fault. "
                    + "Linux only.")
    int faults(
            @CommandLine.Option(names = "--seed", defaultValue = "1", paramLabel = "N") long seed,
            @CommandLine.Option(names = "--count", defaultValue = "100", paramLabel = "N") int count) {
        return FaultRun.play(seed, count) ? 0 : 1;
    }

    @CommandLine.Command(description = "Records a real cluster's replies for the agent's unit tests.")
    void record() {
        System.out.println("Wrote " + ReplyRecorder.record());
    }

    @CommandLine.Command(description = "Rewrites the alert rules, dashboards and reference docs from the code.")
    void generate() {
        Generated.files().forEach((path, content) -> Scratch.write(Path.of(path), content));
    }

    @CommandLine.Command(
            description = "WRITES the six core incidents to a throwaway cluster whose shards are shard1 and shard2, "
                    + "for five minutes.")
    void play(@CommandLine.Parameters(paramLabel = "URI") String uri) {
        try (MongoClient client = MongoClients.create(uri);
                WaveRun run = new WaveRun(Wave.CORE, client, null, System.currentTimeMillis() / 1000)) {
            run.begin();
            pause(ofMinutes(5).minusSeconds(20).toMillis());
        }
    }
}
