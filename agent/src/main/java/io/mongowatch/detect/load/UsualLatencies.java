package io.mongowatch.detect.load;

import io.mongowatch.diagnose.SlowedWork;
import io.mongowatch.ledger.load.LoadSpan;
import io.mongowatch.model.Memo;
import io.mongowatch.model.Point;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.signal.SubjectMap;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/**
 * The usual latencies that outlive the agent: those of each hour of the last week, and those by which an open slowdown
 * is judged. They are kept by shard and role, so they also outlast a failover.
 */
final class UsualLatencies {
    static final long HOUR_MILLIS = 3_600_000;

    private static final long DAY_MILLIS = 24 * HOUR_MILLIS;
    private static final long KEPT_MILLIS = 7 * DAY_MILLIS;
    private static final int LEAST_DAYS = 3;
    private static final int MAX_SERIES = 80;
    private static final int MAX_SLOWED = 10;
    private static final String HOURLY = "hourly ";
    private static final String OPEN = "open ";

    private final SubjectMap<Memo.Name, List<Point>> memos;
    private final String place;

    UsualLatencies(SubjectMap<Memo.Name, List<Point>> memos, String shard, boolean primary) {
        this.memos = memos;
        place = shard + (primary ? " primary " : " secondary ");
    }

    private Memo.Name name(String purpose, Traffic traffic) {
        return new Memo.Name(
                traffic.isOfOneCollection() ? traffic.namespace() : null,
                purpose + place + traffic.kind().label());
    }

    /** Records the busiest traffic of an hour that has ended. */
    void record(long hourMillis, LoadSpan hour, int shards) {
        boolean byCollection = hour.traffic().stream().anyMatch(Traffic::isOfOneCollection);
        memos.removeIf((name, points) ->
                name.text().startsWith(HOURLY) && points.get(points.size() - 1).atMillis() < hourMillis - KEPT_MILLIS);
        hour.traffic().stream()
                .filter(traffic -> hour.timing(traffic).count() >= hour.seconds())
                .filter(traffic -> traffic.equals(Traffic.COMMITS) || traffic.isOfOneCollection() == byCollection)
                .sorted(Comparator.comparingDouble(
                        traffic -> -hour.timing(traffic).count()))
                .limit(Math.max(1, MAX_SERIES / (2L * Math.max(1, shards))))
                .filter(traffic ->
                        memos.get(name(HOURLY, traffic)) != null || memos.keys().size() < MAX_SERIES)
                .forEach(traffic -> {
                    Stream<Point> earlier = memos.find(name(HOURLY, traffic)).orElse(List.of()).stream()
                            .filter(point ->
                                    point.atMillis() < hourMillis && point.atMillis() >= hourMillis - KEPT_MILLIS);
                    Point latest = new Point(hourMillis, hour.timing(traffic).meanSeconds());
                    memos.put(
                            name(HOURLY, traffic),
                            Stream.concat(earlier, Stream.of(latest)).toList());
                });
    }

    /**
     * Brings a recent latency between the middle and the highest of this hour on earlier days. So a daily peak is no
     * slowdown, and one that creeps up is.
     */
    double withinEarlierDays(Traffic traffic, long nowMillis, double recentSeconds) {
        double[] earlier = memos.find(name(HOURLY, traffic)).orElse(List.of()).stream()
                .filter(point -> nowMillis - point.atMillis() >= DAY_MILLIS
                        && (nowMillis - point.atMillis()) % DAY_MILLIS < HOUR_MILLIS)
                .mapToDouble(Point::value)
                .sorted()
                .toArray();
        return earlier.length < LEAST_DAYS
                ? recentSeconds
                : Math.max(earlier[(earlier.length - 1) / 2], Math.min(earlier[earlier.length - 1], recentSeconds));
    }

    OptionalDouble kept(Traffic traffic) {
        return memos.find(name(OPEN, traffic)).stream()
                .mapToDouble(points -> points.get(0).value())
                .findFirst();
    }

    boolean keepsAny() {
        return memos.keys().stream().anyMatch(name -> name.text().startsWith(OPEN + place));
    }

    void keep(List<SlowedWork> slowed, long nowMillis) {
        slowed.stream()
                .limit(MAX_SLOWED)
                .filter(work -> kept(work.traffic()).isEmpty())
                .forEach(work ->
                        memos.put(name(OPEN, work.traffic()), List.of(new Point(nowMillis, work.usualSeconds()))));
    }

    static void forgetKept(SubjectMap<Memo.Name, List<Point>> memos) {
        memos.removeIf((name, points) -> name.text().startsWith(OPEN));
    }
}
