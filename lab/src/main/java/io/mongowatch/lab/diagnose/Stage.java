package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.WriteConcern;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A primary and a secondary with authentication, an agent with the printed grants and default settings, and four
 * innocent applications that go on through all the trials.
 */
public final class Stage implements AutoCloseable {
    private static final long FIRST_BASELINE_MILLIS = 40_000;
    private static final int ANSWER_SECONDS = 60;
    private static final int LOOK_ALIKE_SECONDS = 50;

    final SlowStorage storage = new SlowStorage();
    public final Cluster cluster;
    public final Map<String, String> login;

    private final Trial bystanders;
    private final AgentProcess agent;
    private final long watchedMillis;

    /** With a router, the replica set is the one shard of a cluster, and every client goes through mongos. */
    public Stage(long seed, boolean router) {
        cluster = (router ? Layout.sharded(1) : Layout.replicaSet())
                .member(doc("priority", 0))
                .environment(storage.environment())
                .diagnosticData()
                .auth()
                .start();
        login = Logins.leastPrivilege(cluster);
        bystanders = new Trial(this, seed);
        startBystanders(bystanders);
        agent = new AgentProcess(login).awaitSight();
        watchedMillis = System.currentTimeMillis();
    }

    private static void startBystanders(Trial trial) {
        Table products = trial.table(5000, 200);
        Table carts = trial.table(2000, 200);
        Application search = trial.application();
        trial.usually(
                search,
                2,
                trial.about(80),
                () -> search.on(products)
                        .find(doc(products.key(), products.any()))
                        .first());
        Application checkout = trial.application();
        trial.usually(
                checkout,
                2,
                trial.about(200),
                () -> checkout.on(carts)
                        .withWriteConcern(WriteConcern.MAJORITY)
                        .updateOne(doc("_id", carts.any()), doc("$inc", doc(carts.amount(), 1))));
        Application pricing = trial.application();
        trial.usually(pricing, 1, trial.about(150), () -> Queries.sumOfRange(pricing.on(products), products, 2000));
        Application feed = trial.application();
        trial.usually(feed, 1, trial.about(200), () -> Queries.sumOfRange(feed.onSecondary(products), products, 2000));
    }

    public AgentProcess agent() {
        return agent;
    }

    /** Waits until the agent has a baseline, and no longer reports the trial before. */
    void awaitCalm() {
        pause(watchedMillis + FIRST_BASELINE_MILLIS - System.currentTimeMillis());
        until("the last slowdown to end", 180, () -> slowdown().isEmpty());
    }

    public Optional<JsonObject> slowdown() {
        return agent.findings().stream()
                .filter(finding -> finding.getString("kind").equals("slowdown"))
                .findFirst();
    }

    /** What counts is the agent's first word. Only for two faults at once may it add to that, within the time. */
    public Outcome play(Trouble trouble, long seed) {
        Trial trial = new Trial(this, 31 * seed + trouble.name().hashCode());
        Optional<JsonObject> said = Optional.empty();
        double seconds = 0;
        try (trial) {
            trouble.script().accept(trial);
            int limit = trial.truths.isEmpty() ? LOOK_ALIKE_SECONDS : ANSWER_SECONDS;
            while (seconds < limit && !isFinal(said, trial.truths)) {
                pause(1000);
                said = slowdown();
                seconds = (System.nanoTime() - trial.onsetNanos) / 1e9;
            }
        }
        List<Stopwatch> innocents = Stream.concat(bystanders.stopwatches.stream(), trial.stopwatches.stream())
                .toList();
        Outcome outcome = new Outcome(
                trouble.name(),
                trial.onsetMillis,
                trial.truths,
                innocents.stream().map(watch -> watch.application).toList(),
                innocents.stream()
                        .mapToDouble(watch -> watch.harmSince(trial.onsetNanos))
                        .max()
                        .orElse(1),
                said,
                seconds,
                SlowLogBaseline.culprit(cluster.members("shard1"), trial.onsetMillis));
        trial.dropData();
        return outcome;
    }

    private static boolean isFinal(Optional<JsonObject> said, List<Truth> truths) {
        return said.filter(finding -> truths.size() < 2 || Outcome.tellsAll(finding, truths))
                .isPresent();
    }

    @Override
    public void close() {
        agent.close();
        bystanders.close();
        cluster.close();
    }
}
