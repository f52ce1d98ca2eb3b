package io.mongowatch.detect.member;

import static io.mongowatch.finding.EvidenceKeys.GROWTH_RATE;
import static io.mongowatch.finding.EvidenceKeys.MEMBER;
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
import io.mongowatch.detect.Each;
import io.mongowatch.detect.Reading;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Doubt;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.member.DiskUse;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.member.Volumes;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.Curve;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/**
 * Reads the space in use on each disk of each member, and reports the worst disk of a shard.
 *
 * <p>Fires when a disk will be full within 14 days. A pace counts only if it was kept up through both halves of a span,
 * from ten minutes to two weeks, and it looks at most six spans ahead. So a single step makes no forecast, and the
 * first ten minutes are unknown.
 *
 * <p>Is critical when the disk will be full within 6 hours, or has under 256 MiB free.
 *
 * <p>Clears when the time left and the free space are both twice their thresholds.
 */
public final class DiskSpace extends Detector {
    /** The doubt that only a longer watch removes. */
    public static final String NO_FORECAST =
            "no disk is full, but there is no forecast yet: a pace must last ten minutes or more";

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
            "The time until the first of a shard's disks is full. It has a series only while one keeps up a "
                    + "pace that fills it within the reach of a forecast.",
            "shard");
    private static final Metric MEMBER_FREE =
            Metric.of("member_disk_free_bytes", "Free space on the fullest of a member's disks.", "shard", "member");
    private static final EvidenceKey<String> DATABASE = EvidenceKey.text("database");
    private static final EvidenceKey<Double> FREE_BYTES = EvidenceKey.amount("free_bytes", BYTES);

    private static final DetectorSpec SPEC = DetectorSpec.of("disk_space", "Disk filling up", DetectorSpec.Scope.SHARD)
            .sees("A disk of a shard or of the config servers that is on course to fill, and when.")
            .cannotSee("A journal or an index directory that is mounted on its own, which the server does not "
                    + "measure. From 8.0, with authentication, a database that is mounted on its own on "
                    + "a shard's secondary; that member is then unknown.")
            .remedy("Grow the volume, or add a shard. collection_growth_bytes_per_day shows what takes the "
                    + "space. Deleting documents frees none for the file system until the collection is "
                    + "compacted.")
            .onAtlas("Raise the cluster's storage in Atlas, or turn on its storage auto-scaling. Deleting "
                    + "documents frees no space for the file system until the collection is compacted.")
            .needs(DiskUse.class)
            .uses(Volumes.class, Roster.class)
            .thresholds(HORIZON, DEADLINE, RESERVE)
            .metrics(FREE, FILLS, MEMBER_FREE)
            .build();

    private static final Verdict UNREAD_DATABASE =
            Verdict.partial("a database may lie on a disk that has not been read");
    private static final Condition FULL = Condition.below(RESERVE).releasedAt(2);
    private static final Condition NEAR = Condition.below(DEADLINE).releasedAt(2);
    private static final Condition FILLING = Condition.below(HORIZON).releasedAt(2);

    /** The members of a set fill alike, so the disk that is named stays unless another is this many times worse. */
    private static final double CLEARLY_WORSE = 1.5;

    /** One disk's outlook. The rate is zero without a forecast. */
    private record Outlook(Disk disk, Curve used, double rate, double seconds, Optional<Severity> severity) {}

    public DiskSpace() {
        super(SPEC);
        on(DiskUse.class, (use, assessment) -> Disk.of(use).remember(assessment));
        on(Volumes.class, (volumes, assessment) -> Disk.of(volumes).forEach(disk -> disk.remember(assessment)));
    }

    @Override
    public void assess(Assessment assessment) {
        Each.shard(assessment, shard -> {
            Reading<DiskUse> primary = assessment.read(DiskUse.class, shard);
            Reading<Roster> roster = assessment.read(Roster.class, shard);
            boolean holdsData = assessment.topology().shards().stream()
                    .anyMatch(each -> each.name().equals(shard.shard()));
            List<Disk> disks = new ArrayList<>();
            primary.ifKnown().filter(use -> holdsData).ifPresent(use -> {
                assessment.metrics().put(FREE, use.freeBytes(), shard.shard());
                disks.add(Disk.of(use));
            });
            boolean primaryKnown = !disks.isEmpty();
            roster.ifKnown().stream()
                    .flatMap(known -> known.members().stream())
                    .sorted(Comparator.comparing(MemberId::host))
                    .forEach(member -> disks.addAll(disksOf(member, primaryKnown, assessment)));
            return judge(SPEC.id(shard.shard()), disks, assessment)
                    .and(holdsData ? primary.whetherKnown() : Verdict.CLEAR)
                    .and(milder("its members' disks are not known", roster.whetherKnown()));
        });
    }

    /** A member's disks, without the primary's data directory if that is known. It judges how well they were read. */
    private static List<Disk> disksOf(MemberId member, boolean primaryKnown, Assessment assessment) {
        Reading<Volumes> reading = assessment.read(Volumes.class, member);
        Verdict sight = reading.judgeIf(volumes -> !volumes.complete(), volumes -> UNREAD_DATABASE);
        assessment.judge(member, milder("its disk is not known", sight));
        return reading.ifKnown().stream()
                .flatMap(volumes -> {
                    OptionalDouble free = volumes.all().stream()
                            .mapToDouble(Volumes.Volume::freeBytes)
                            .min();
                    assessment.metrics().put(MEMBER_FREE, free, member.shard(), member.host());
                    return Disk.of(volumes).stream().skip(primaryKnown && volumes.primary() ? 1 : 0);
                })
                .toList();
    }

    /** The members are read with a further grant, so one that is missing limits the verdict and raises no alert. */
    private static Verdict milder(String what, Verdict verdict) {
        Doubt doubt = verdict.doubt();
        return doubt != null && doubt.kind() == Doubt.Kind.BLIND
                ? Verdict.unknown(new Doubt(Doubt.Kind.PARTIAL, what + ": " + doubt.reason(), doubt.obstacle()))
                : verdict;
    }

    private static Verdict judge(FindingId id, List<Disk> disks, Assessment assessment) {
        List<Outlook> outlooks =
                disks.stream().map(disk -> outlook(id, disk, assessment)).toList();
        for (Outlook each : outlooks) {
            if (each.severity().isEmpty() && each.disk().awaitsForecast(each.used(), assessment.limit(HORIZON))) {
                assessment.judge(Subject.CLUSTER, Verdict.partial(NO_FORECAST));
            }
        }
        outlooks.stream()
                .min(Comparator.comparingDouble(Outlook::seconds))
                .ifPresent(first -> assessment
                        .metrics()
                        .put(FILLS, first.seconds(), first.disk().shard()));
        Optional<Diagnosis> last = assessment.findings().lastSaid(id);
        String member = last.flatMap(said -> said.get(MEMBER)).orElse("");
        String database = last.flatMap(said -> said.get(DATABASE)).orElse("");
        Predicate<Disk> named =
                disk -> disk.member().equals(member) && disk.volume().database().equals(database);
        ToDoubleFunction<Outlook> favour = each -> named.test(each.disk()) ? CLEARLY_WORSE : 1;
        List<Outlook> firing =
                outlooks.stream().filter(each -> each.severity().isPresent()).toList();
        if (!firing.isEmpty()) {
            Outlook worst = Collections.min(
                    firing,
                    Comparator.comparing((Outlook each) -> each.severity().orElseThrow())
                            .thenComparingDouble(each -> each.seconds() / favour.applyAsDouble(each))
                            .thenComparingDouble(each -> each.disk().volume().freeBytes() / favour.applyAsDouble(each))
                            .thenComparing(each -> !named.test(each.disk())));
            return Verdict.firing(diagnose(id, worst, firing.size() - 1, assessment));
        }
        boolean readAgain = disks.stream().anyMatch(named);
        if (member.isEmpty()) {
            return readAgain ? assessment.findings().apart(id, Verdict.CLEAR) : Verdict.CLEAR;
        }
        MemberId owner = new MemberId(last.orElseThrow().shard(), member);
        boolean over = assessment.read(Volumes.class, owner).shows(read -> read.complete() || readAgain)
                || assessment.read(Roster.class, new ShardId(owner.shard())).shows(roster -> roster.rulesOut(owner));
        return over ? Verdict.CLEAR : Verdict.partial("the disk of " + member + " has not been read again");
    }

    private static Outlook outlook(FindingId id, Disk disk, Assessment assessment) {
        Curve used = disk.past(assessment);
        double rate = disk.fastestProven(used, id, assessment);
        double seconds = rate > 0 ? disk.volume().freeBytes() / rate : Double.POSITIVE_INFINITY;
        boolean full = assessment.meets(id, FULL, disk.volume().freeBytes());
        boolean near = assessment.meetsCritical(id, NEAR, seconds);
        Optional<Severity> severity = Optional.of(full || near ? CRITICAL : WARNING)
                .filter(unused -> full || seconds <= assessment.limit(id, FILLING));
        return new Outlook(disk, used, rate, seconds, severity);
    }

    private static Diagnosis diagnose(FindingId id, Outlook outlook, int others, Assessment assessment) {
        Disk disk = outlook.disk();
        Volumes.Volume volume = disk.volume();
        double rate = outlook.rate();
        Diagnosis.Builder finding = SPEC.diagnose(id, outlook.severity().orElseThrow())
                .on(disk.shard())
                .summary(disk.label() + " has " + BYTES.format(volume.freeBytes()) + " free of "
                        + BYTES.format(volume.totalBytes())
                        + (rate > 0
                                ? ", and at " + BYTES_PER_SECOND.format(rate) + " it is full in about "
                                        + SECONDS.format(outlook.seconds()) + "."
                                : ".")
                        + (others == 0
                                ? ""
                                : others == 1
                                        ? " Another of its disks is running out too."
                                        : " " + others + " more of its disks are running out too."))
                .with(MEMBER, disk.member())
                .with(DATABASE, volume.database())
                .headline(FREE_BYTES, volume.freeBytes())
                .chart(new Chart.Series(
                        "Disk in use",
                        BYTES,
                        outlook.used().points(),
                        OptionalDouble.of(volume.totalBytes()),
                        rate > 0 ? OptionalDouble.of(rate) : OptionalDouble.empty()));
        if (rate > 0) {
            finding.headline(SECONDS_TO_LIMIT, outlook.seconds()).with(GROWTH_RATE, rate);
        }
        String command = volume.database().isEmpty()
                ? ".adminCommand({dbStats: 1})"
                : ".getSiblingDB(" + Confirm.quote(volume.database()) + ").runCommand({dbStats: 1})";
        // Mongos answers for a primary, which may refuse to be asked directly.
        boolean routed = disk.member().isEmpty()
                || (assessment.topology().isSharded()
                        && !List.of("", "local").contains(volume.database())
                        && assessment
                                .read(Volumes.class, new MemberId(disk.shard(), disk.member()))
                                .shows(Volumes::primary));
        return finding.confirmedBy(
                routed ? Confirm.of("db" + command) : Members.confirmOn(disk.member(), "member" + command));
    }
}
