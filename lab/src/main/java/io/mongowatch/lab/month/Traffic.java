package io.mongowatch.lab.month;

import io.mongowatch.model.Key;
import java.util.function.LongToDoubleFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A flow of single writes. One event stands for those of up to ten seconds on one shard. */
final class Traffic implements Schedule.Activity {
    private static final long MAX_SPACING = 10 * Days.SECOND;

    private final World world;
    private final CollectionState collection;
    private final Change change;
    private final LongToDoubleFunction perSecond;
    private final double[] owed;
    private final @Nullable Target target;
    private long nextMillis;

    /** The few documents that take all of a flow, which lie on one shard. */
    record Target(int part, Supplier<Key> keys, long spacingMillis) {}

    Traffic(
            World world,
            CollectionState collection,
            Change change,
            LongToDoubleFunction perSecond,
            @Nullable Target target) {
        this.world = world;
        this.collection = collection;
        this.change = change;
        this.perSecond = perSecond;
        this.target = target;
        owed = new double[target == null ? collection.parts.size() : 1];
    }

    @Override
    public void act(long from, long to) {
        double rate = perSecond.applyAsDouble(from) / owed.length;
        long longest = target == null ? MAX_SPACING : target.spacingMillis();
        long spacing = (long) Math.max(1, Math.min((double) longest, 800 * World.MAX_WEIGHT / rate));
        for (nextMillis = Math.max(nextMillis, from); nextMillis < to; nextMillis += spacing) {
            for (int lane = 0; lane < owed.length; lane++) {
                owed[lane] += rate * (double) spacing / 1000 * world.random.nextDouble(0.8, 1.2);
                send(lane);
            }
        }
    }

    /** Drivers retry through an election, so what is owed waits for the new primary. */
    private void send(int lane) {
        CollectionState.Part part = collection.parts.get(target == null ? lane : target.part());
        int weight = (int) Math.min(World.MAX_WEIGHT, owed[lane]);
        if (weight > 0 && !part.shard.electing) {
            Key key = target == null
                    ? collection.anyKey(lane, nextMillis, change.op(), world.random)
                    : target.keys().get();
            world.write(collection, part, nextMillis, change, key, weight);
            world.countCommands(part, weight);
            owed[lane] -= weight;
        }
    }
}
