package io.mongowatch.detect.member;

import static io.mongowatch.finding.Severity.CRITICAL;
import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.RATIO;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Held;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.member.MemberStatus;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Compares each member's resident memory with its limit, and estimates what holds the part outside the cache. */
public final class MemoryPressure implements Detector {
    private static final Threshold USED =
            new Threshold("max_used", RATIO, 0.85, "Resident memory as a share of the limit. Critical from 95%.");
    private static final Threshold LIMIT = new Threshold(
            "limit",
            BYTES,
            0,
            "Each member's memory limit. Zero takes the container's or host's, as the server reports it.");
    private static final Metric RATIO_USED =
            Metric.of("member_memory_ratio", "A member's resident memory as a share of its limit.", "shard", "member");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "memory_pressure",
            "Member near its memory limit",
            "A mongod that is close to being killed for memory, and the largest consumer outside its cache.",
            "Other processes under the same limit. The sizes of data handles and connections are estimates.",
            "Lower the cache size to make room now, which slows reads, or raise the limit. Then shrink the consumer that is named.",
            List.of(Source.MEMBERS),
            ofSeconds(15),
            List.of(USED, LIMIT),
            List.of(RATIO_USED),
            List.of("collection_sprawl", "timeseries_cardinality"));
    private static final double BYTES_PER_DATA_HANDLE = 40 * KIB;
    private static final double BYTES_PER_CONNECTION = 256 * KIB;

    private final Held held = new Held();

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void assess(Assessment round) {
        held.nextRound();
        for (MemberStatus member : round.inventory.members()) {
            MemberStatus.Memory memory = member.memory();
            double limit = round.limit(LIMIT) > 0 ? round.limit(LIMIT) : memory.limitBytes();
            double used = memory.residentBytes() / limit;
            round.metrics.put(RATIO_USED, used, member.shard(), member.member());
            if (used >= round.limit(USED) - (held.held(member.member()) ? 0.03 : 0)
                    && held.seconds(round, member.member()) >= 10) {
                Map<String, Double> consumers = new TreeMap<>(Map.of(
                        "data_handles",
                        member.files().dataHandles() * BYTES_PER_DATA_HANDLE,
                        "bucket_catalog",
                        memory.bucketCatalogBytes(),
                        "connections",
                        memory.connections() * BYTES_PER_CONNECTION));
                consumers.values().removeIf(bytes -> bytes.isNaN());
                double outside = memory.residentBytes() - memory.cacheBytes();
                String largest = consumers.entrySet().stream()
                        .filter(consumer -> consumer.getValue() >= outside / 5)
                        .max(Map.Entry.comparingByValue())
                        .map(Map.Entry::getKey)
                        .orElse("unattributed");
                consumers.put("cache", memory.cacheBytes());
                round.report(SPEC.diagnose(used >= 0.95 ? CRITICAL : WARNING, member.member())
                        .on(member.shard())
                        .summary(member.member() + " uses " + RATIO.format(used) + " of its " + BYTES.format(limit)
                                + " memory limit, with " + BYTES.format(outside) + " outside the cache"
                                + (consumers.containsKey(largest)
                                        ? ", led by " + largest.replace('_', ' ') + "."
                                        : "."))
                        .culprit(largest)
                        .text("member", member.member())
                        .amount("share_of_limit", used, RATIO)
                        .amount("resident_bytes", memory.residentBytes(), BYTES)
                        .amount("limit_bytes", limit, BYTES)
                        .text("largest_consumer", largest)
                        .chart(new Chart.Bars("Memory by consumer", BYTES, consumers, limit))
                        .confirmedBy(Confirm.onMember(
                                member.member(), "[db.serverStatus().mem, db.hostInfo().system.memLimitMB]")));
            }
        }
    }
}
