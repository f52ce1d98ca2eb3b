package io.mongowatch.lab.bench;

import static io.mongowatch.model.Unit.COUNT;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.lab.cluster.Layout;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * How long {@code check --since} takes over one and ten million writes, beside a loop that discards the same oplog.
 * Each is timed from the start of its process to its end.
 */
final class LookBackTime {
    private static final int MILLION = 1_000_000;

    private LookBackTime() {}

    static void run(int repeats) {
        try (Cluster cluster = Layout.sharded(2).start()) {
            int start = Backlog.nextSecond();
            BenchmarkFigures runs = new BenchmarkFigures();
            int made = 0;
            for (int millions : List.of(1, 10)) {
                for (; made < millions; made++) {
                    Backlog.mixed(Backlog.collection(cluster, "orders" + made), MILLION / 2);
                }
                Backlog.settle(cluster);
                String shards = cluster.primary("shard1").address() + ","
                        + cluster.primary("shard2").address();
                for (int i = 0; i < repeats; i++) {
                    runs.add(
                            millions + " million, loop, s",
                            seconds(() -> BaselineReader.start(shards, "discard", "" + start), 0));
                    runs.add(
                            millions + " million, oplog, s",
                            seconds(() -> check(cluster, "oplog"), (long) millions * MILLION));
                }
                runs.add(millions + " million, change streams, s", seconds(() -> check(cluster, "per_shard"), 0));
            }
            System.out.println("\nLook back over half inserts and half updates");
            runs.print();
            runs.printRatio("10 million, oplog, s", "10 million, loop, s");
            runs.printRatio("10 million, oplog, s", "1 million, oplog, s");
        }
    }

    private static ChildProcess check(Cluster cluster, String mode) {
        return AgentProcess.command(
                Map.of("MONGODB_URI", cluster.uri()), "check", "--since=1d", "--for=1s", "--stream.mode=" + mode);
    }

    /** Unless they are zero, the process must report exactly these writes. */
    private static double seconds(Supplier<ChildProcess> launch, long writes) {
        long began = System.nanoTime();
        ChildProcess process = launch.get();
        if (process.exitCode() > 2
                || (writes > 0 && !process.output().contains(": " + COUNT.format((double) writes) + " writes"))) {
            throw new LabException("a reader failed: " + process.output());
        }
        return (System.nanoTime() - began) / 1e9;
    }
}
