package io.mongowatch.detect.member;

import static io.mongowatch.finding.EvidenceKeys.MEMBER;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.RATIO;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.signal.Condition;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;

/**
 * Reads each member's resident memory and its limit, which is a setting or else the one that its host reports.
 *
 * <p>Fires when the member has used 85% of the limit for 10 seconds, which outlasts one large sort. The culprit is the
 * largest estimated consumer that explains a fifth of what lies outside the cache.
 *
 * <p>Is critical from 95%.
 *
 * <p>Clears when the share is three points under the threshold.
 */
public final class MemoryPressure extends Detector {
    private static final Threshold USED =
            new Threshold("max_used", RATIO, 0.85, "Resident memory as a share of the limit. Critical from 95%.");
    private static final Threshold LIMIT = new Threshold(
            "limit",
            BYTES,
            0,
            "Each member's memory limit. Zero takes the container's or host's, as the server reports it.");
    private static final Metric RATIO_USED =
            Metric.of("member_memory_ratio", "A member's resident memory as a share of its limit.", "shard", "member");
    private static final EvidenceKey<Double> SHARE_OF_LIMIT = EvidenceKey.amount("share_of_limit", RATIO);
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "memory_pressure", "Member near its memory limit", DetectorSpec.Scope.MEMBER)
            .sees("A mongod that is close to being killed for memory, and the largest consumer outside its cache.")
            .cannotSee("Other processes under the same limit. The sizes of data handles and connections are estimates.")
            .remedy("Raise the limit, or make room now with the runbook's command, which shrinks the cache in "
                    + "steps and slows reads. Then shrink the consumer that is named.")
            .onAtlas("Move the cluster to a tier with more memory, since Atlas sets the cache size itself. Then "
                    + "shrink the consumer that is named.")
            .needs(MemberStatus.class, Roster.class, HostLimits.class)
            .warmup(ofSeconds(15))
            .thresholds(USED, LIMIT)
            .metrics(RATIO_USED)
            .causedBy("collection_sprawl", "timeseries_cardinality")
            .sizedBy(SHARE_OF_LIMIT)
            .build();

    private static final EvidenceKey<Double> RESIDENT_BYTES = EvidenceKey.amount("resident_bytes", BYTES);
    private static final EvidenceKey<Double> LIMIT_BYTES = EvidenceKey.amount("limit_bytes", BYTES);
    private static final EvidenceKey<String> LARGEST_CONSUMER = EvidenceKey.text("largest_consumer");
    private static final double BYTES_PER_DATA_HANDLE = 40 * KIB;
    private static final double BYTES_PER_CONNECTION = 256 * KIB;

    public MemoryPressure() {
        super(SPEC);
    }

    @Override
    public void assess(Assessment assessment) {
        double stated = assessment.limit(LIMIT);
        Each.member(assessment, MemberStatus.class, status -> {
            if (stated > 0) {
                return judge(status, OptionalDouble.of(stated), assessment);
            }
            return assessment
                    .read(HostLimits.class, status.subject())
                    .judge(host -> judge(status, host.memoryBytes(), assessment));
        });
    }

    private static Verdict judge(MemberStatus status, OptionalDouble limit, Assessment assessment) {
        OptionalDouble resident = status.memory().residentBytes();
        if (resident.isEmpty() || limit.orElse(0) <= 0) {
            return Verdict.unreported(
                    resident.isEmpty()
                            ? "it does not report its resident memory"
                            : "it does not report its memory limit; state one in the settings");
        }
        double used = resident.getAsDouble() / limit.getAsDouble();
        assessment.metrics().put(RATIO_USED, used, status.shard(), status.host());
        double threshold = assessment.limit(USED);
        Condition high = Condition.above(threshold).heldFor(ofSeconds(10)).releasedAt(1 - 0.03 / threshold);
        FindingId id = SPEC.id(status.host());
        return assessment.when(
                id,
                high,
                used,
                status.atMillis(),
                () -> diagnose(id, status, resident.getAsDouble(), limit.getAsDouble()));
    }

    private static Diagnosis diagnose(FindingId id, MemberStatus status, double resident, double limit) {
        MemberStatus.Memory memory = status.memory();
        Map<String, Double> consumers = new TreeMap<>();
        status.files().dataHandles().ifPresent(count -> consumers.put("data_handles", count * BYTES_PER_DATA_HANDLE));
        memory.bucketCatalogBytes().ifPresent(bytes -> consumers.put("bucket_catalog", bytes));
        memory.connections().ifPresent(count -> consumers.put("connections", count * BYTES_PER_CONNECTION));
        double outside = resident - memory.cacheBytes().orElse(0);
        Optional<String> largest = consumers.entrySet().stream()
                .filter(consumer -> consumer.getValue() >= outside / 5)
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey);
        memory.cacheBytes().ifPresent(bytes -> consumers.put("cache", bytes));
        double used = resident / limit;
        return SPEC.diagnose(id, used >= 0.95 ? CRITICAL : WARNING)
                .on(status.shard())
                .summary(status.host() + " uses " + RATIO.format(used) + " of its " + BYTES.format(limit)
                        + " memory limit"
                        + (memory.cacheBytes().isPresent()
                                ? ", with " + BYTES.format(outside) + " outside the cache"
                                : "")
                        + largest.map(name -> ", led by " + name.replace('_', ' ') + ".")
                                .orElse("."))
                .culprit(largest.orElse("unattributed"))
                .with(MEMBER, status.host())
                .headline(SHARE_OF_LIMIT, used)
                .with(RESIDENT_BYTES, resident)
                .with(LIMIT_BYTES, limit)
                .with(LARGEST_CONSUMER, largest.orElse("unattributed"))
                .chart(new Chart.Bars("Memory by consumer", BYTES, consumers, limit))
                .confirmedBy(Members.confirmOn(
                        status.host(), "[member.serverStatus().mem, member.hostInfo().system.memLimitMB]"));
    }
}
