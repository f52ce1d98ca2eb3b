package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;

import com.mongodb.client.MongoClient;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.LabException;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One playing of a wave, and what the agent made of it. */
public final class WaveRun implements AutoCloseable {
    private static final int MAX_PLAY_SECONDS = 400;

    /** How long past its deadline a finding is still awaited, so that a late one is not taken for a missed one. */
    private static final int LATE_SECONDS = 180;

    private final Map<ScenarioContext, Scenario> contexts = new LinkedHashMap<>();
    private final CountDownLatch prepared;
    private final CountDownLatch started = new CountDownLatch(1);
    private final List<CompletableFuture<Void>> plays = new ArrayList<>();
    private final Map<ScenarioContext.Expectation, Outcome> outcomes = new LinkedHashMap<>();
    private final Map<ScenarioContext, Long> playedNanos = new ConcurrentHashMap<>();
    private final Map<String, JsonObject> seen = new LinkedHashMap<>();
    private final List<JsonObject> falseFindings = new ArrayList<>();
    private final Map<String, JsonObject> falseAlerts = new LinkedHashMap<>();
    private Set<String> listed = Set.of();

    /** What came of one expectation. The seconds are NaN if nothing was found. */
    public record Outcome(
            String kind, String scenario, double seconds, double withinSeconds, boolean rightCulprit, String evidence) {
        public boolean passed() {
            return passed(1);
        }

        /** With the deadline multiplied by the patience. */
        public boolean passed(double patience) {
            return seconds <= patience * withinSeconds && rightCulprit;
        }

        /**
         * Whether to go on looking. The evidence of a long write is not final until the write has ended and the agent
         * has read it, which on a busy machine can be long after the deadline.
         *
         * @param sincePlaySeconds since the scenario did the last of its work; zero while it is still at it
         */
        public boolean mayStillComeRight(double sinceFaultSeconds, double sincePlaySeconds) {
            boolean found = !Double.isNaN(seconds);
            return !rightCulprit
                    && (sinceFaultSeconds < withinSeconds + LATE_SECONDS || (found && sincePlaySeconds < LATE_SECONDS));
        }

        /** What came of it, in words. */
        public String description() {
            if (Double.isNaN(seconds)) {
                return String.format("MISSED: nothing in %.0f s", withinSeconds + LATE_SECONDS);
            }
            return String.format("found in %.0f s", seconds)
                    + (seconds > withinSeconds
                            ? String.format(", %.0f s later than expected", Math.ceil(seconds - withinSeconds))
                            : "")
                    + (rightCulprit ? "" : ", with the WRONG evidence");
        }
    }

    /** Writes every scenario's data, and returns when all are ready to act. */
    public WaveRun(Wave wave, MongoClient client, @Nullable Cluster cluster, long seed) {
        this(wave, client, cluster, seed, Map.of());
    }

    /** The same, with names for some scenarios: the database's, and then the others as the scenario asks for them. */
    public WaveRun(
            Wave wave, MongoClient client, @Nullable Cluster cluster, long seed, Map<Class<?>, List<String>> names) {
        prepared = new CountDownLatch(wave.scenarios().size());
        for (Scenario scenario : wave.scenarios()) {
            List<String> given = names.getOrDefault(scenario.getClass(), List.of());
            ScenarioContext context = new ScenarioContext(client, cluster, seed * 1000 + contexts.size(), given, () -> {
                prepared.countDown();
                Await.io(() -> started.await(1, TimeUnit.HOURS));
            });
            contexts.put(context, scenario);
            Runnable play = () -> {
                scenario.play(context);
                playedNanos.put(context, System.nanoTime());
            };
            plays.add(CompletableFuture.runAsync(play, task -> {
                Thread thread = new Thread(task);
                thread.setDaemon(true);
                thread.start();
            }));
        }
        until(
                "the scenarios' data",
                600,
                () -> prepared.getCount() == 0 || plays.stream().anyMatch(CompletableFuture::isCompletedExceptionally));
        rethrow();
    }

    public void begin() {
        started.countDown();
    }

    /** Watches until every expectation is met or overdue, and at least for the given time. */
    public void watch(AgentProcess agent, int seconds, Consumer<JsonObject> onFinding) {
        long start = System.nanoTime();
        begin();
        while (System.nanoTime() - start < seconds * 1e9
                || !plays.stream().allMatch(CompletableFuture::isDone)
                || contexts.keySet().stream()
                        .anyMatch(context ->
                                context.expectations().stream().anyMatch(expected -> isPending(context, expected)))) {
            rethrow();
            if (System.nanoTime() - start > (seconds + MAX_PLAY_SECONDS) * 1e9
                    && !plays.stream().allMatch(CompletableFuture::isDone)) {
                throw new LabException("a scenario is stuck");
            }
            look(agent.findings(), onFinding);
            pause(500);
        }
    }

    private boolean isPending(ScenarioContext context, ScenarioContext.Expectation expected) {
        Outcome outcome = outcomes.get(expected);
        long now = System.nanoTime();
        return outcome == null
                || outcome.mayStillComeRight(
                        (now - expected.sinceNanos()) / 1e9, (now - playedNanos.getOrDefault(context, now)) / 1e9);
    }

    private void look(List<JsonObject> findings, Consumer<JsonObject> onFinding) {
        for (JsonObject finding : findings) {
            boolean fresh = seen.put(finding.getString("id"), finding) == null;
            if (fresh) {
                onFinding.accept(finding);
            }
            // One that comes back has flapped, which is as bad as a false one.
            if (!listed.contains(finding.getString("id"))
                    && (!fresh || contexts.keySet().stream().noneMatch(context -> context.explains(finding)))) {
                falseFindings.add(finding);
            }
            if (finding.getBoolean("alerting")
                    && contexts.keySet().stream().noneMatch(context -> context.justifiesAlert(finding))) {
                falseAlerts.putIfAbsent(finding.getString("id"), finding);
            }
        }
        listed = findings.stream().map(finding -> finding.getString("id")).collect(Collectors.toSet());
        contexts.forEach((context, scenario) -> context.expectations().stream()
                .filter(expected -> isPending(context, expected))
                .forEach(expected -> {
                    List<JsonObject> matching = findings.stream()
                            .filter(finding -> context.concerns(finding)
                                    && finding.getString("kind").equals(expected.kind()))
                            .map(finding -> finding.getJsonObject("evidence")
                                    .copy()
                                    .put("severity", finding.getString("severity"))
                                    .put("summary", finding.getString("summary"))
                                    .put("alerting", finding.getBoolean("alerting")))
                            .toList();
                    Outcome last = outcomes.get(expected);
                    double seconds = last != null && !Double.isNaN(last.seconds())
                            ? last.seconds()
                            : matching.isEmpty() ? Double.NaN : (System.nanoTime() - expected.sinceNanos()) / 1e9;
                    outcomes.put(
                            expected,
                            new Outcome(
                                    expected.kind(),
                                    scenario.title(),
                                    seconds,
                                    expected.withinSeconds(),
                                    matching.stream().anyMatch(expected.culprit()),
                                    matching.toString()));
                }));
    }

    private void rethrow() {
        plays.stream().filter(CompletableFuture::isCompletedExceptionally).forEach(CompletableFuture::join);
        contexts.forEach((context, scenario) -> context.errors().forEach(error -> {
            throw new LabException(scenario.title() + ": " + error);
        }));
    }

    public List<Outcome> outcomes() {
        return List.copyOf(outcomes.values());
    }

    public List<JsonObject> falseFindings() {
        return falseFindings;
    }

    /** Findings that alerted with no fault behind them. */
    public List<JsonObject> falseAlerts() {
        return List.copyOf(falseAlerts.values());
    }

    /** Ends every fault. */
    @Override
    public void close() {
        contexts.keySet().forEach(ScenarioContext::close);
    }
}
