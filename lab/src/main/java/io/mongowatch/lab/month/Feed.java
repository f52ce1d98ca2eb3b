package io.mongowatch.lab.month;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Observation;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.source.write.Feeds;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The change streams of one run of the agent, one for each shard. */
final class Feed {
    /** How many writes a second a stream that is behind can read. */
    private static final double CATCH_UP_PER_SECOND = 30_000;

    private final World world;
    private final Consumer<Observation> out;
    private final Map<String, Long> positions = new HashMap<>();
    private final Set<String> behind = new HashSet<>();
    private long readMillis;

    Feed(World world, Bookmarks saved, Consumer<Observation> out) {
        this.world = world;
        this.out = out;
        readMillis = world.now;
        for (ShardState shard : world.shards) {
            ResumePoint point = saved.streams().get(shard.name);
            positions.put(shard.name, point == null ? world.now : point.seconds() * 1000 + point.seen());
            behind.add(shard.name);
        }
    }

    void read() {
        world.shards.forEach(this::read);
        readMillis = world.now;
    }

    private void read(ShardState shard) {
        if (shard.electing) {
            report(shard, SourceHealth.State.BLIND, "no primary");
            return;
        }
        long position = requireNonNull(positions.get(shard.name));
        if (position < shard.oplog.oldestMillis()) {
            out.accept(new Gap(shard.name, Gap.Reason.HISTORY_LOST));
            position = world.now;
        }
        List<Write> unread = shard.oplog.from(position);
        int count = behind.contains(shard.name) ? affordable(unread) : unread.size();
        long through = count == unread.size() ? world.now : unread.get(count).atMillis();
        if (count == unread.size()) {
            behind.remove(shard.name);
        }
        positions.put(shard.name, through);
        out.accept(new WriteBatch(
                shard.name,
                shard.name,
                List.copyOf(unread.subList(0, count)),
                through,
                (world.now - through) / 1000.0,
                1));
        report(shard, SourceHealth.State.FINE, "");
    }

    /** How many events fit in the time since the last read, without parting those of one instant. */
    private int affordable(List<Write> unread) {
        double left = CATCH_UP_PER_SECOND * (double) (world.now - readMillis) / 1000;
        int count = 0;
        while (count < unread.size()
                && (left > 0
                        || (count > 0
                                && unread.get(count).atMillis()
                                        == unread.get(count - 1).atMillis()))) {
            left -= unread.get(count++).weight();
        }
        return count;
    }

    private void report(ShardState shard, SourceHealth.State state, String note) {
        out.accept(SourceHealth.lasting(Feeds.SPEC.name(), shard.name, state, note));
    }

    /** The places to save. The milliseconds stand where the real stream has its count of events. */
    Bookmarks bookmarks() {
        Map<String, ResumePoint> points = new HashMap<>();
        positions.forEach((shard, millis) -> points.put(shard, new ResumePoint((millis / 1000) << 32, millis % 1000)));
        return new Bookmarks(points, Map.of());
    }

    /** Call it once the places are saved. */
    void releaseWhatWasRead() {
        world.shards.forEach(shard -> shard.oplog.release(requireNonNull(positions.get(shard.name))));
    }
}
