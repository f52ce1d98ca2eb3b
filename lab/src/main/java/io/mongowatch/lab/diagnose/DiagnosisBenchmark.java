package io.mongowatch.lab.diagnose;

import io.mongowatch.lab.cluster.LabException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plays troubles one after another on one stage, and scores the agent beside the slow log. */
public final class DiagnosisBenchmark {
    public static final List<Trouble> ALL = Stream.of(
                    QueryTroubles.ALL,
                    ResourceTroubles.ALL,
                    WaitTroubles.ALL,
                    ProductionTroubles.ALL,
                    ShardingTroubles.ALL,
                    Pairs.ALL,
                    UntunedTroubles.ALL,
                    UntunedVariants.ALL,
                    LookAlikes.ALL)
            .flatMap(List::stream)
            .toList();

    private DiagnosisBenchmark() {}

    public static Trouble named(String name) {
        return ALL.stream()
                .filter(trouble -> trouble.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** Returns whether every trial that counts was right. Given a directory, it keeps the servers' files there. */
    public static boolean run(Pattern names, long seed, boolean router, @Nullable Path keep) {
        List<Trouble> chosen = ALL.stream()
                .filter(trouble -> names.matcher(trouble.name()).matches())
                .filter(trouble -> router || !ShardingTroubles.ALL.contains(trouble))
                .toList();
        if (chosen.isEmpty()) {
            throw new LabException("the trials are "
                    + ALL.stream().map(Trouble::name).toList() + "; reshard and migration need --mongos");
        }
        List<Outcome> outcomes = new ArrayList<>();
        try (Stage stage = new Stage(seed, router)) {
            System.out.println("MongoDB " + stage.cluster.version() + "\n\n" + Outcome.HEADER);
            for (Trouble trouble : chosen) {
                Outcome outcome = stage.play(trouble, seed);
                outcomes.add(outcome);
                System.out.println(outcome.row());
                outcome.finding().ifPresent(finding -> System.err.println("  " + finding.getString("summary")));
            }
            if (keep != null) {
                KeptRun.write(keep, stage.cluster.members("shard1"), outcomes);
            }
        }
        List<Outcome> counted = outcomes.stream().filter(Outcome::counts).toList();
        printTotals(counted);
        return counted.stream().allMatch(Outcome::isRight);
    }

    private static void printTotals(List<Outcome> counted) {
        List<Outcome> single = withFaults(counted, 1);
        List<Outcome> faults =
                counted.stream().filter(outcome -> !outcome.truths().isEmpty()).toList();
        System.out.println("\n| Measure | Agent | Slow log |\n|---|---|---|");
        print("Bottleneck, cause and culprit right", share(single, Outcome::isRight), "");
        print(
                "Culprit right",
                share(single, Outcome::namesTheCulprit),
                share(single, Outcome::baselineNamesTheCulprit));
        print("Both of two faults named", share(withFaults(counted, 2), Outcome::isRight), "");
        print("A victim blamed", share(faults, Outcome::blamesAVictim), share(faults, Outcome::baselineBlamesAVictim));
        print("Silent on a look-alike", share(withFaults(counted, 0), Outcome::isRight), "");
    }

    private static List<Outcome> withFaults(List<Outcome> outcomes, int faults) {
        return outcomes.stream()
                .filter(outcome -> outcome.truths().size() == faults)
                .toList();
    }

    static String share(List<Outcome> outcomes, Predicate<Outcome> test) {
        return outcomes.stream().filter(test).count() + " of " + outcomes.size();
    }

    private static void print(String measure, String agent, String baseline) {
        System.out.println("| " + measure + " | " + agent + " | " + baseline + " |");
    }
}
