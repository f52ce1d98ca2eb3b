package io.mongowatch.detect.member;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.FindingId;
import io.mongowatch.model.Memo;
import io.mongowatch.model.Point;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.DiskUse;
import io.mongowatch.model.member.Volumes;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.Curve;
import java.time.Duration;
import java.util.List;

/**
 * One file system as it was last read.
 *
 * @param member empty for the data directory of whichever member is the shard's primary
 */
record Disk(String shard, String member, Volumes.Volume volume, long atMillis) {
    private static final int PRIMARY_POINTS = 64;
    private static final int MEMBER_POINTS = 24;

    /** A forecast reaches at most this many times as far ahead as the span that it rests on. */
    private static final Condition IN_REACH = Condition.below(6).releasedAt(2);

    /** A nightly job makes no new forecast while the disk stays under the level that it had before. */
    private static final Condition BYTES_OVER_OLD_PEAK = Condition.above(1).onlyToOpen();

    private static final List<Duration> SPANS = List.of(
            Duration.ofMinutes(10),
            Duration.ofHours(2),
            Duration.ofHours(12),
            Duration.ofDays(2),
            Duration.ofDays(4),
            Duration.ofDays(14));

    static Disk of(DiskUse use) {
        return new Disk(
                use.subject().shard(), "", new Volumes.Volume("", use.usedBytes(), use.totalBytes()), use.atMillis());
    }

    static List<Disk> of(Volumes volumes) {
        return volumes.all().stream()
                .map(volume ->
                        new Disk(volumes.subject().shard(), volumes.subject().host(), volume, volumes.atMillis()))
                .toList();
    }

    String label() {
        String owner = new ShardId(shard).label();
        return (volume.database().isEmpty() ? "The disk of " : "The disk of the database " + volume.database() + " on ")
                + (member.isEmpty() ? owner : shard.isEmpty() ? member : member + " in " + owner);
    }

    void remember(Assessment assessment) {
        Curve used = past(assessment);
        used.add(atMillis, volume.usedBytes());
        assessment.memos().put(memoName(), used.points());
    }

    Curve past(Assessment assessment) {
        return new Curve(
                member.isEmpty() ? PRIMARY_POINTS : MEMBER_POINTS,
                assessment.memos().find(memoName()).orElse(List.of()));
    }

    private Memo.Name memoName() {
        return new Memo.Name(null, member.isEmpty() ? shard : member + "/" + volume.database());
    }

    /** Zero if no span shows a pace that fills the disk within its reach. */
    double fastestProven(Curve used, FindingId id, Assessment assessment) {
        double fastest = 0;
        for (Duration span : SPANS) {
            long from = atMillis - span.toMillis();
            double oldPeak = used.points().stream()
                    .filter(point -> point.atMillis() <= from)
                    .mapToDouble(Point::value)
                    .max()
                    .orElse(-1);
            if (oldPeak >= 0 && assessment.meets(id, BYTES_OVER_OLD_PEAK, Math.max(0, volume.usedBytes() - oldPeak))) {
                double rate = used.sustainedPerSecond(from, atMillis);
                boolean inReach = rate * span.toSeconds() * assessment.limit(id, IN_REACH) >= volume.freeBytes();
                fastest = inReach ? Math.max(fastest, rate) : fastest;
            }
        }
        return fastest;
    }

    /** Whether it is too early for any forecast, or its pace so far would fill it in time but has not lasted yet. */
    boolean awaitsForecast(Curve used, double horizonSeconds) {
        long from = used.points().isEmpty() ? atMillis : used.points().get(0).atMillis();
        return atMillis - from < SPANS.get(0).toMillis()
                || used.sustainedPerSecond(from, atMillis) * horizonSeconds >= volume.freeBytes();
    }
}
