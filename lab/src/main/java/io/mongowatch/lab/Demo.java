package io.mongowatch.lab;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.lab.cluster.Monitoring;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.FanoutScenarios;
import io.mongowatch.lab.incident.GrowthScenarios;
import io.mongowatch.lab.incident.LoadScenarios;
import io.mongowatch.lab.incident.PlacementScenarios;
import io.mongowatch.lab.incident.Wave;
import io.mongowatch.lab.incident.WaveRun;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Starts a sharded cluster and the agent, plays six incidents and a slowdown, and prints what is found. */
final class Demo {
    /** Names that tell each incident's story, in place of those that the tests draw at random. */
    private static final Map<Class<?>, List<String>> NAMES = Map.of(
            GrowthScenarios.GrowingArray.class, List.of("forum", "threads", "replies"),
            GrowthScenarios.HistoryOfLargeDocument.class, List.of("wiki", "pages", "comments"),
            FanoutScenarios.CourseRename.class, List.of("school", "course", "enrolments"),
            LoadScenarios.RisingKey.class, List.of("shop", "orders"),
            PlacementScenarios.HeavyValue.class, List.of("support", "status", "tickets"),
            PlacementScenarios.Resharding.class, List.of("billing", "invoices"));

    private final long startNanos = System.nanoTime();

    int run(boolean exit, boolean monitoring, long seed) {
        say("Starting two shards, a config server and mongos");
        Cluster cluster = Wave.CORE.layout().application("storefront").start();
        say("MongoDB " + cluster.version() + " is at " + cluster.uri() + "; writing the data");
        WaveRun run = new WaveRun(Wave.CORE, cluster.client(), cluster, seed, NAMES);
        AgentProcess agent =
                AgentProcess.watching(cluster, "--cluster.name", "demo", "--state.dir=" + Scratch.directory());
        say("The agent's page is " + agent.url());
        if (monitoring) {
            Monitoring stack = new Monitoring(agent.url()).scraping(List.of(agent));
            say("Prometheus is at " + stack.prometheusUrl() + ", and Alertmanager at " + stack.alertmanagerUrl());
        }
        Wave.CORE.scenarios().forEach(scenario -> say("Playing: " + scenario.title()));
        run.watch(
                agent,
                0,
                finding -> say(finding.getString("severity").toUpperCase(Locale.ROOT) + " " + finding.getString("kind")
                        + ": " + finding.getString("summary")));
        System.out.println();
        run.outcomes().forEach(outcome -> System.out.printf("  %-22s %s%n", outcome.kind(), outcome.description()));
        say("The timeline is " + agent.url() + "/#timeline");
        audit(cluster);
        boolean explained = slowdown(cluster, agent, run);
        if (!exit) {
            say("Still serving " + agent.url() + "; Ctrl-C stops everything");
            agent.process().exitCode();
        }
        return explained && run.outcomes().stream().allMatch(WaveRun.Outcome::rightCulprit) ? 0 : 1;
    }

    /** The six incidents are ended first, so that the new query is the only change. */
    private boolean slowdown(Cluster cluster, AgentProcess agent, WaveRun earlier) {
        earlier.close();
        say("Playing: a new report that scans, beside a search that has run for a minute");
        Optional<JsonObject> found = DemoSlowdown.play(cluster, agent);
        found.ifPresentOrElse(
                finding -> say("slowdown: " + finding.getString("summary")), () -> say("The slowdown was missed"));
        say("The load is " + agent.url() + "/#load");
        return found.isPresent();
    }

    private void audit(Cluster cluster) {
        say("Auditing the cluster with check --until-done --format html");
        ChildProcess check = AgentProcess.command(
                Map.of("MONGODB_URI", cluster.uri()), "check", "--cluster.name=demo", "--until-done", "--format=html");
        check.exitCode();
        // Its progress, on standard error, comes first.
        int start = check.output().indexOf("<!doctype");
        if (start < 0) {
            throw new LabException("the audit failed: " + check.output());
        }
        Path report = Await.io(() -> Files.writeString(
                Path.of("lab/target/audit.html"), check.output().substring(start)));
        say("The audit report is " + report.toAbsolutePath().toUri());
    }

    private void say(String message) {
        System.out.printf("[%3.0f s] %s%n", (System.nanoTime() - startNanos) / 1e9, message);
    }
}
