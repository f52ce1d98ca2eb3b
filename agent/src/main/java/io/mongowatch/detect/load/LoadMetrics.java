package io.mongowatch.detect.load;

import io.mongowatch.diagnose.Resources;
import io.mongowatch.ledger.load.LoadSpan;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Metric;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.load.Wait;
import java.util.List;
import java.util.stream.Stream;

/** Exports each member's load and latency over the last half minute. No label holds a user's name. */
final class LoadMetrics {
    private static final Metric ACTIVE = Metric.of(
            "active_operations",
            "The mean number of active operations, by what they wait for.",
            "shard",
            "member",
            "wait");
    private static final Metric LATENCY = Metric.of(
            "latency_seconds",
            "The mean time of a read, a write, a wait for other members (commit) or a sync of the journal.",
            "shard",
            "member",
            "op");
    private static final Metric USUAL = Metric.of(
            "usual_latency_seconds",
            "The same over the last quarter of an hour without harm.",
            "shard",
            "member",
            "op");
    private static final Metric CORES = Metric.of("host_cores", "The cores of a member's host.", "shard", "member");
    private static final Metric HOST_CPU =
            Metric.of("host_cpu_ratio", "The share of the host's CPU that is in use.", "shard", "member");
    private static final Metric OWN_CPU =
            Metric.of("server_cpu_cores", "The cores that a member's own process keeps busy.", "shard", "member");

    static final List<Metric> ALL = List.of(ACTIVE, LATENCY, USUAL, CORES, HOST_CPU, OWN_CPU);

    private LoadMetrics() {}

    static void export(MemberWatch watch, Measurements metrics) {
        watch.judgement().ifPresent(latest -> {
            LoadSpan window = latest.window();
            String shard = watch.member.shard();
            String host = watch.member.host();
            if (window.isSampled()) {
                Stream.of(Wait.values())
                        .forEach(wait -> metrics.put(ACTIVE, window.active(wait), shard, host, wait.label()));
            }
            for (Traffic traffic : List.of(Traffic.READS, Traffic.WRITES, Traffic.COMMITS, Traffic.SYNCS)) {
                String op = traffic.kind().label();
                if (window.timing(traffic).count() > 0) {
                    metrics.put(LATENCY, window.timing(traffic).meanSeconds(), shard, host, op);
                }
                metrics.put(USUAL, watch.usualSeconds(traffic), shard, host, op);
            }
            metrics.put(CORES, window.of(Vital.CORES), shard, host);
            metrics.put(HOST_CPU, Resources.hostBusy(window), shard, host);
            metrics.put(OWN_CPU, window.of(Vital.PROCESS_CPU), shard, host);
        });
    }
}
