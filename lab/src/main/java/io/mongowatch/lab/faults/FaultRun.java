package io.mongowatch.lab.faults;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * One seeded run of faults. Both feeds watch at once. One has a watcher and a standby, which are killed and take over
 * from each other. The other has one agent that lives through the whole run, so that what it holds can be compared at
 * both ends. The seed's parity swaps them.
 */
public final class FaultRun {
    /**
     * The cursors of a killed process expire with their sessions. These last two minutes here, the least that a driver
     * uses twice.
     */
    private static final int SETTLING_MILLIS = 190_000;

    private FaultRun() {}

    /** What the lasting agent holds, and the cursors of all the agents. */
    private record Held(double files, double threads, double cursors, double heapMegabytes) {
        boolean exceeds(Held before) {
            return files > before.files + 10
                    || threads > before.threads + 10
                    || cursors > before.cursors
                    || heapMegabytes > before.heapMegabytes + 8;
        }
    }

    /** Prints a line for each fault and a summary, and returns whether everything held. */
    public static boolean play(long seed, int count) {
        List<String> feeds = seed % 2 == 0 ? List.of("per_shard", "oplog") : List.of("oplog", "per_shard");
        try (Cluster cluster = Layout.sharded(2)
                        .cacheGigabytes(0.25)
                        .member(doc())
                        .member(doc())
                        .everyNode("--setParameter", "localLogicalSessionTimeoutMinutes=2")
                        .everyNode("--setParameter", "logicalSessionRefreshMillis=15000")
                        .mongod("--setParameter", "ttlMonitorSleepSecs=15")
                        .start();
                Ledger ledger = new Ledger(cluster);
                Pager pager = new Pager();
                Watch pair = new Watch(cluster, feeds.get(0), 2, pager);
                Watch lasting = new Watch(cluster, feeds.get(1), 1, pager)) {
            List<Watch> watches = List.of(pair, lasting);
            pager.listen(watches.size());
            watches.forEach(Watch::listen);
            Random random = new Random(seed);
            Saboteur saboteur = new Saboteur(cluster, ledger, pair, watches, random);
            Held before = held(cluster, lasting);
            Map<Fault, Integer> played = new EnumMap<>(Fault.class);
            int breaches = 0;
            long made = ledger.hold();
            for (int i = 1; i <= count; i++) {
                Fault fault = Fault.draw(random);
                long began = System.currentTimeMillis();
                for (Watch watch : watches) {
                    watch.begin(made, fault == Fault.KILL_AGENT && watch.equals(pair));
                }
                ledger.go();
                pause(300);
                pager.faultBegins(fault);
                saboteur.commit(fault);
                made = ledger.hold();
                pager.faultEnds(fault);
                played.merge(fault, 1, Integer::sum);
                String name = "fault " + i + ", " + fault;
                for (Watch watch : watches) {
                    breaches += print(watch.check(fault, made), name + ", on " + watch.feed);
                }
                breaches += print(pager.check(), name);
                System.out.printf("%d %s, %.0f s%n", i, fault, (System.currentTimeMillis() - began) / 1000.0);
            }
            pause(SETTLING_MILLIS);
            breaches += print(pager.check(), "the last fault");
            Held after = held(cluster, lasting);
            System.out.println("Seed " + seed + ": " + count + " faults, " + made + " inserts, " + breaches
                    + " breaches. " + played + "\nOn " + lasting.feed + ", from " + before + " to " + after);
            watches.forEach(watch -> System.out.println("Gaps on " + watch.feed + ": " + watch.gaps()));
            System.out.println("Alerts: " + pager.tally());
            System.out.println("Rollbacks in the servers' logs: " + rollbacks(cluster));
            return breaches == 0 && !after.exceeds(before);
        }
    }

    private static int print(List<String> breaches, String when) {
        breaches.forEach(breach -> System.out.println("BREACH after " + when + ": " + breach));
        return breaches.size();
    }

    private static long rollbacks(Cluster cluster) {
        return cluster.members("shard1").stream()
                .flatMap(node -> node.process().output().lines())
                .filter(line -> line.contains("\"Rollback complete\""))
                .count();
    }

    private static Held held(Cluster cluster, Watch watch) {
        AgentProcess agent = watch.watcher();
        ChildProcess.run(
                Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
                String.valueOf(agent.process().pid()),
                "GC.run");
        long cursors = cluster.nodes().stream()
                .mapToLong(node -> node.client()
                        .getDatabase("admin")
                        .aggregate(List.of(
                                doc("$currentOp", doc("allUsers", true, "idleCursors", true, "localOps", true)),
                                doc(
                                        "$match",
                                        doc("cursor.originatingCommand.comment.mongowatch", doc("$exists", true))),
                                doc("$group", doc("_id", "$cursor.cursorId"))))
                        .into(new ArrayList<>())
                        .size())
                .sum();
        String scrape = agent.get("/metrics");
        return new Held(
                plain(scrape, "process_files_open_files"),
                plain(scrape, "jvm_threads_live_threads"),
                (double) cursors,
                Math.rint(AgentProcess.sumOf(scrape, "jvm_memory_used_bytes", "Tenured") / 1e6));
    }

    private static double plain(String scrape, String name) {
        return scrape.lines()
                .filter(line -> line.startsWith(name + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(name.length() + 1)))
                .findFirst()
                .orElseThrow();
    }
}
