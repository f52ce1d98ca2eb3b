package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.bson.Document;

/**
 * The database CPU that a settled agent adds to a steady workload. The machine's speed drifts by far more than that, so
 * it compares many short pairs of fixed work: one part with the agent frozen, and three with it running. The agent
 * catches up on the first part during the others, which counts against it. A run with no agent shows the method's own
 * error.
 */
final class SteadyLoad {
    private static final int ROUNDS = 150;
    private static final int WATCHED_PARTS = 3;
    private static final int PAIRS_PER_REPEAT = 20;
    private static final int SETTLING_PARTS = 60;

    private final Cluster cluster;
    private final MongoCollection<Document> orders;
    private int next;

    /** The CPU that one part of the workload took. */
    private record Cost(double databaseCpu, double clientCpu, double seconds) {}

    private SteadyLoad(Cluster cluster) {
        this.cluster = cluster;
        orders = Backlog.collection(cluster, "orders");
    }

    static void run(int repeats) {
        try (Cluster cluster = Layout.sharded(2).start()) {
            SteadyLoad load = new SteadyLoad(cluster);
            System.out.println("\nSteady workload; the range is a 95% confidence interval");
            for (String mode : List.of("oplog", "per_shard")) {
                try (AgentProcess agent =
                        AgentProcess.watching(cluster, "--cluster.role=on", "--stream.mode=" + mode)) {
                    load.work(SETTLING_PARTS);
                    load.compare(mode, repeats * PAIRS_PER_REPEAT, agent.process()::signal);
                    agent.process().stop();
                }
            }
            load.compare("no agent", repeats * PAIRS_PER_REPEAT, signal -> {});
        }
    }

    private void compare(String name, int pairs, Consumer<String> signal) {
        BenchmarkFigures runs = new BenchmarkFigures();
        for (int i = 0; i < pairs; i++) {
            signal.accept("STOP");
            Cost alone = work(1);
            signal.accept("CONT");
            Cost watched = work(WATCHED_PARTS);
            double ratio = watched.databaseCpu() / alone.databaseCpu();
            runs.add(name + ": database CPU added, %", 100 * (ratio - 1));
            runs.add(
                    name + ": the same, against the client's CPU for the same work, %",
                    100 * (ratio * alone.clientCpu() / watched.clientCpu() - 1));
            runs.add(name + ": database CPU alone, % of a core", 100 * alone.databaseCpu() / alone.seconds());
            runs.add(name + ": operations a second", 4 * ROUNDS / alone.seconds());
        }
        runs.printMeans();
    }

    /** Each round is an insert, an update and two reads. */
    private Cost work(int parts) {
        double database = cluster.countedCpuSeconds();
        long client = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        long start = System.nanoTime();
        for (int round = 0; round < parts * ROUNDS; round++) {
            int id = ++next;
            orders.insertOne(doc("_id", id, "n", 0, "pad", "x".repeat(270)));
            orders.updateOne(doc("_id", id / 2), doc("$inc", doc("n", 1)));
            IntStream.of(id / 3, id / 5)
                    .forEach(key -> orders.find(doc("_id", key)).first());
        }
        double clientCpu = (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - client) / 1e9;
        double seconds = (System.nanoTime() - start) / 1e9;
        return new Cost((cluster.countedCpuSeconds() - database) / parts, clientCpu / parts, seconds / parts);
    }
}
