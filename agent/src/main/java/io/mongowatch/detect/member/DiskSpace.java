package io.mongowatch.detect.member;

import static io.mongowatch.finding.EvidenceKeys.GROWTH_RATE;
import static io.mongowatch.finding.EvidenceKeys.SECONDS_TO_LIMIT;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Memo;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Point;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Topology;
import io.mongowatch.model.member.DiskUse;
import io.mongowatch.signal.Curve;
import java.time.Duration;
import java.util.List;
import java.util.OptionalDouble;

/**
 * Forecasts when the disk of each shard's primary fills. A pace counts if it was kept up through both halves of a span, from
 * ten minutes to two weeks, and reaches at most six times that span ahead. So a single step makes no forecast, and nor does
 * a nightly job while the disk stays under the level that it had before. It is critical near the deadline, or when next to
 * nothing is free. It clears when the forecast has doubled past either limit.
 */
public final class DiskSpace extends Detector {
    private static final Threshold HORIZON =
            new Threshold("warn_within", SECONDS, 14 * 86_400, "Reported when the disk fills sooner than this.");
    private static final Threshold DEADLINE =
            new Threshold("critical_within", SECONDS, 6 * 3600, "Critical when it fills sooner than this.");
    private static final Threshold RESERVE =
            new Threshold("min_free", BYTES, 256 * MIB, "Critical with less free space, whatever the pace.");
    private static final Metric FREE =
            Metric.of("disk_free_bytes", "Free space on the disk of a shard's primary.", "shard");
    private static final Metric FILLS = Metric.of(
            "disk_full_seconds",
            "The time until that disk is full. It has a series only while the disk keeps up a pace that fills it within the reach of a forecast.",
            "shard");
    private static final EvidenceKey<Double> FREE_BYTES = EvidenceKey.amount("free_bytes", BYTES);

    private static final DetectorSpec SPEC = DetectorSpec.of("disk_space", "Disk filling up", DetectorSpec.Scope.SHARD)
            .sees("A shard whose disk is on course to fill, and when.")
            .cannotSee(
                    "The disks of secondaries and config servers. A forecast reaches six times as far ahead as the agent has watched, and takes ten minutes at least.")
            .remedy(
                    "Grow the volume, or add a shard. collection_growth_bytes_per_day shows what takes the space. Deleting documents frees none for the file system until the collection is compacted.")
            .onAtlas(
                    "Raise the cluster's storage in Atlas, or turn on its storage auto-scaling. Deleting documents frees no space for the file system until the collection is compacted.")
            .needs(DiskUse.class)
            .thresholds(HORIZON, DEADLINE, RESERVE)
            .metrics(FREE, FILLS)
            .build();

    private static final int POINTS = 64;
    private static final int FORESIGHT = 6;
    private static final List<Duration> SPANS = List.of(
            Duration.ofMinutes(10),
            Duration.ofHours(2),
            Duration.ofHours(12),
            Duration.ofDays(2),
            Duration.ofDays(4),
            Duration.ofDays(14));

    public DiskSpace() {
        super(SPEC);
        on(DiskUse.class, (disk, assessment) -> {
            Curve used = past(disk, assessment);
            used.add(disk.atMillis(), disk.usedBytes());
            assessment.memos().put(memoName(disk), used.points());
        });
    }

    private static Memo.Name memoName(DiskUse disk) {
        return new Memo.Name(null, disk.subject().shard());
    }

    private static Curve past(DiskUse disk, Assessment assessment) {
        return new Curve(POINTS, assessment.memos().find(memoName(disk)).orElse(List.of()));
    }

    @Override
    public void assess(Assessment assessment) {
        for (Topology.Shard each : assessment.topology().shards()) {
            ShardId shard = new ShardId(each.name());
            assessment.judge(shard, assessment.read(DiskUse.class, shard).judge(disk -> judge(disk, assessment)));
        }
    }

    private static Verdict judge(DiskUse disk, Assessment assessment) {
        String shard = disk.subject().shard();
        assessment.metrics().put(FREE, disk.freeBytes(), shard);
        FindingId id = SPEC.id(shard);
        boolean open = assessment.isOpen(id);
        int slack = open ? 2 : 1;
        Curve used = past(disk, assessment);
        double rate = fastestProven(used, disk, open);
        double seconds = rate > 0 ? disk.freeBytes() / rate : Double.POSITIVE_INFINITY;
        assessment.metrics().put(FILLS, seconds, shard);
        boolean full = disk.freeBytes() < slack * assessment.limit(RESERVE);
        if (!full && seconds > slack * assessment.limit(HORIZON)) {
            return Verdict.CLEAR;
        }
        boolean near = seconds < (assessment.isCritical(id) ? 2 : 1) * assessment.limit(DEADLINE);
        Diagnosis.Builder finding = SPEC.diagnose(id, full || near ? CRITICAL : WARNING)
                .on(shard)
                .summary("The disk of " + disk.subject().label() + " has " + BYTES.format(disk.freeBytes())
                        + " free of " + BYTES.format(disk.totalBytes())
                        + (rate > 0
                                ? ", and at " + BYTES_PER_SECOND.format(rate) + " it is full in about "
                                        + SECONDS.format(seconds) + "."
                                : "."))
                .headline(FREE_BYTES, disk.freeBytes())
                .chart(new Chart.Series(
                        "Disk in use",
                        BYTES,
                        used.points(),
                        OptionalDouble.of(disk.totalBytes()),
                        rate > 0 ? OptionalDouble.of(rate) : OptionalDouble.empty()));
        if (rate > 0) {
            finding.headline(SECONDS_TO_LIMIT, seconds).with(GROWTH_RATE, rate);
        }
        return Verdict.firing(finding.confirmedBy(Confirm.of("db.adminCommand({dbStats: 1})")));
    }

    /** Zero if no span shows a pace that fills the disk within its reach. */
    private static double fastestProven(Curve used, DiskUse disk, boolean open) {
        double fastest = 0;
        for (Duration span : SPANS) {
            long from = disk.atMillis() - span.toMillis();
            List<Point> before = used.points().stream()
                    .filter(point -> point.atMillis() <= from)
                    .toList();
            if (!before.isEmpty() && (open || before.stream().allMatch(point -> point.value() < disk.usedBytes()))) {
                double rate = used.sustainedPerSecond(from, disk.atMillis());
                boolean inReach = rate * span.toSeconds() * FORESIGHT * (open ? 2 : 1) >= disk.freeBytes();
                fastest = inReach ? Math.max(fastest, rate) : fastest;
            }
        }
        return fastest;
    }
}
