package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static java.time.Duration.ofMinutes;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import io.mongowatch.lab.bench.Benchmark;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.generate.Generated;
import io.mongowatch.lab.incident.Wave;
import io.mongowatch.lab.incident.WaveRun;
import io.mongowatch.lab.record.ReplyRecorder;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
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

    @CommandLine.Command(description = "Plays the six core incidents, and keeps serving.")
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

    @CommandLine.Command(description = "Measures what the agent costs, beside a baseline. Linux only.")
    void bench(
            @CommandLine.Option(
                            names = "--parts",
                            split = ",",
                            defaultValue = "drain,steady,idle,memory,growth",
                            paramLabel = "PART",
                            description = "Default: ${DEFAULT-VALUE}.")
                    List<Benchmark> parts,
            @CommandLine.Option(names = "--repeats", defaultValue = "3", paramLabel = "N") int repeats,
            @CommandLine.Option(
                            names = "--minutes",
                            defaultValue = "30",
                            paramLabel = "N",
                            description = "How long the memory part runs.")
                    int minutes) {
        System.out.println("| Measure | Median | Range |");
        parts.forEach(part -> part.run(Math.max(1, repeats), minutes));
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
            description =
                    "WRITES the six core incidents to a throwaway cluster whose shards are shard1 and shard2, for five minutes.")
    void play(@CommandLine.Parameters(paramLabel = "URI") String uri) {
        try (MongoClient client = MongoClients.create(uri);
                WaveRun run = new WaveRun(Wave.CORE, client, null, System.currentTimeMillis() / 1000)) {
            run.begin();
            pause(ofMinutes(5).minusSeconds(20).toMillis());
        }
    }
}
