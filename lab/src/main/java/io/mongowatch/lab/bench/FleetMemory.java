package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.LabFleet;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One agent with twenty small replica sets, beside one with the first of them. */
final class FleetMemory {
    private static final int CLUSTERS = 20;
    private static final int COLLECTIONS = 10;

    private FleetMemory() {}

    static void run(int minutes) {
        try (LabFleet fleet = new LabFleet()) {
            IntStream.range(0, CLUSTERS).forEach(i -> fleet.add("c" + i, Layout.replicaSet()));
            try (AgentProcess one = AgentProcess.watching(fleet.get("c0"), "--state.dir=" + Scratch.directory());
                    AgentProcess all = fleet.watch("--state.dir=" + Scratch.directory())) {
                BenchmarkFigures runs = new BenchmarkFigures();
                Map<String, AgentProcess> agents = new TreeMap<>(Map.of("one", one, "twenty", all));
                for (int minute = 0; minute < minutes; minute++) {
                    double[] cpu = {one.process().cpuSeconds(), all.process().cpuSeconds()};
                    workForAMinute(fleet, agents.values());
                    runs.add("one: % of a core", (one.process().cpuSeconds() - cpu[0]) / 0.6);
                    runs.add("twenty: % of a core", (all.process().cpuSeconds() - cpu[1]) / 0.6);
                    agents.forEach((name, agent) ->
                            runs.add(name + ": resident MB", agent.process().status("VmRSS") * 1024 / 1e6));
                }
                agents.forEach((name, agent) ->
                        runs.add(name + ": peak MB", agent.process().peakMegabytes()));
                runs.add("twenty: threads", (double) all.process().status("Threads"));
                runs.add("twenty: clusters up", all.metric("mongowatch_up"));
                runs.add("twenty: entries dropped", all.metric("mongowatch_memory_dropped_total"));
                System.out.println("\nTwenty clusters in one process, for " + minutes + " minutes");
                runs.print();
                runs.printRatio("twenty: peak MB", "one: peak MB");
            }
        }
    }

    /** Each cluster takes ten inserts a second, and each agent is scraped every 15 s. */
    private static void workForAMinute(LabFleet fleet, Collection<AgentProcess> agents) {
        long start = System.currentTimeMillis();
        for (int second = 0; second < 60; second++) {
            for (Cluster cluster : fleet.all()) {
                cluster.client()
                        .getDatabase("shop")
                        .getCollection("orders" + second % COLLECTIONS)
                        .insertMany(Stream.generate(() -> doc("text", ScenarioContext.text(200)))
                                .limit(10)
                                .toList());
            }
            if (second % 15 == 0) {
                agents.forEach(agent -> agent.get("/metrics"));
            }
            pause(start + 1000L * (second + 1) - System.currentTimeMillis());
        }
    }
}
