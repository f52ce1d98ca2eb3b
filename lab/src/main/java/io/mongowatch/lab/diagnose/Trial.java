package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoClients;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One run of a {@link Trouble}: its database, applications and workers. Names, sizes and rates follow the seed. */
public final class Trial implements AutoCloseable {
    private static final List<String> TRADES =
            List.of("billing", "reports", "gateway", "mailer", "ranking", "sync", "portal", "ledger", "mobile");

    /** How long a script's own usual work runs before its fault. */
    private static final long BASELINE_MILLIS = 35_000;

    final List<Truth> truths = new ArrayList<>();
    final List<Stopwatch> stopwatches = new ArrayList<>();
    long onsetNanos;
    long onsetMillis;

    private final Stage stage;
    private final ScenarioContext context;
    private final List<Application> applications = new ArrayList<>();
    private long readyMillis;

    Trial(Stage stage, long seed) {
        this.stage = stage;
        context = new ScenarioContext(stage.cluster.client(), stage.cluster, seed, () -> {});
    }

    public Cluster cluster() {
        return stage.cluster;
    }

    public Node primary() {
        return cluster().primary("shard1");
    }

    public Node secondary() {
        return cluster().members("shard1").get(1);
    }

    /** The agent's process, for a script that starves it. */
    public ChildProcess agent() {
        return stage.agent().process();
    }

    /** A number within a tenth of this one. */
    public int about(int number) {
        return context.about(number);
    }

    public Table table(int documents, int textBytes) {
        return Table.create(context, about(documents), textBytes);
    }

    public Application application() {
        String name = TRADES.get(context.random.nextInt(TRADES.size())) + "-"
                + Integer.toString(1296 + context.random.nextInt(45_000), 36);
        Application application =
                new Application(name, MongoClients.create(cluster().rootUri(name) + "&maxPoolSize=200"));
        applications.add(application);
        return application;
    }

    /** Starts usual work, whose client measures the harm. Each thread runs it at this interval, or when it can. */
    public void usually(Application application, int threads, int millis, Runnable operation) {
        Stopwatch stopwatch = new Stopwatch(application.name());
        stopwatches.add(stopwatch);
        for (int i = 0; i < threads; i++) {
            context.every(0, turn -> {
                long due = System.currentTimeMillis() + millis;
                stopwatch.time(operation);
                pause(due - System.currentTimeMillis());
            });
        }
        readyMillis = System.currentTimeMillis() + BASELINE_MILLIS;
    }

    /** Starts an innocent application whose reads, of about this many documents, need a few milliseconds of CPU. */
    void rangeReader(Table table, int documents) {
        Application victim = application();
        int span = about(documents);
        usually(victim, 1, about(200), () -> Queries.sumOfRange(victim.on(table), table, span));
    }

    /** Waits for the baseline, and marks the onset. A second call, as by a second fault, does nothing. */
    public void begin() {
        if (onsetMillis == 0) {
            stage.awaitCalm();
            pause(readyMillis - System.currentTimeMillis());
            onsetNanos = System.nanoTime();
            onsetMillis = System.currentTimeMillis();
        }
    }

    /** Says what the right diagnosis is. The culprit is null if no application is to blame. */
    public void expect(String bottleneck, String cause, @Nullable Application culprit) {
        truths.add(new Truth(bottleneck, cause, culprit == null ? "" : culprit.name()));
    }

    /** Runs an operation without rest on each of some threads, until the trial ends. */
    public void hammer(int threads, Runnable operation) {
        for (int i = 0; i < threads; i++) {
            context.every(0, turn -> operation.run());
        }
    }

    public void every(int millis, Runnable operation) {
        context.every(millis, turn -> operation.run());
    }

    /** Runs when the trial ends, before its workers are awaited. */
    public void onEnd(Runnable ending) {
        context.onEnd(ending);
    }

    /** Shrinks the primary's cache until the trial ends. */
    public void cacheMegabytes(int size) {
        Node primary = primary();
        primary.admin(doc("setParameter", 1, "wiredTigerEngineRuntimeConfig", "cache_size=" + size + "M"));
        onEnd(() -> primary.admin(doc("setParameter", 1, "wiredTigerEngineRuntimeConfig", "cache_size=512M")));
    }

    /** Delays each {@code sync} or each {@code read} of the servers' files until the trial ends. */
    public void delayStorage(String call, int millis) {
        onEnd(stage.storage.delay(call, millis));
    }

    /** Starts an innocent application whose data just fits in the cache, and makes each read of the disk cost 2 ms. */
    void fillTheCacheFromASlowDisk() {
        Table table = table(4000, 3500);
        cacheMegabytes(28);
        delayStorage("read", 2);
        Application victim = application();
        usually(
                victim,
                1,
                about(400),
                () -> Queries.readItems(victim.on(table), table, Queries.numbers(40, table.documents())));
    }

    /** Starts processes that only burn CPU, until the trial ends. */
    public void neighbours(int processes) {
        for (int i = 0; i < processes; i++) {
            onEnd(new ChildProcess(List.of("sh", "-c", "while :; do :; done"), Map.of())::close);
        }
    }

    void dropData() {
        cluster().client().getDatabase(context.database()).drop();
    }

    @Override
    public void close() {
        context.close();
        applications.forEach(application -> application.client().close());
        if (!context.errors().isEmpty()) {
            throw new LabException("a workload failed: " + context.errors().get(0));
        }
    }
}
