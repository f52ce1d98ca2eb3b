package io.mongowatch.lab.month;

import static io.mongowatch.lab.cluster.Documents.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.QueryWork;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.ShapeParser;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/**
 * A search that follows the day's load and its surges, and changes every few hours between two plans of which one is
 * half as costly again.
 */
final class Searches {
    static final Namespace CONTACTS = new Namespace("crm", "contacts");

    private static final Shape SHAPE = ShapeParser.shape(
                    CONTACTS,
                    new Reply(doc("find", "", "filter", doc("city", 1, "owner", 1, "stage", 1))
                            .toBsonDocument()))
            .orElseThrow();
    private static final double EXAMINED_PER_SECOND = 500_000;

    private final World world;
    private final SplittableRandom random;

    Searches(World world) {
        this.world = world;
        random = new SplittableRandom(~world.now);
    }

    /** Adds what a primary has done of it to that member's traffic, and returns the documents that it examined. */
    double run(ShardState shard, double seconds, Map<Traffic, Timing> traffic, Consumer<Observation> out) {
        boolean odd = world.now / (7 * Days.HOUR) % 2 == 1;
        double runs = seconds * world.surge * (20 - 10 * Math.cos(2 * Math.PI * (double) world.now / Days.DAY));
        double each =
                0.002 * (shard.planFactor > 1 ? 1.5 * shard.planFactor : odd ? 1.5 : 1) * random.nextDouble(0.8, 1.25);
        Plan plan = Plan.along(List.of(new Index.Field(shard.planFactor > 1 ? "stage" : odd ? "city" : "owner", "1")));
        double catches = Math.max(0, Math.rint(runs * each + random.nextGaussian() * Math.sqrt(runs * each)));
        Cost cost = new Cost(new Cost.Sampled(catches, catches, catches * each / 2, 0), Runs.NONE, Runs.NONE);
        out.accept(
                new QueryWork(world.now, seconds, List.of(new QueryWork.Row(SHAPE, plan, "crm", cost, true, "")), 0));
        traffic.put(new Traffic(CONTACTS, Traffic.Kind.FIND), new Timing(runs, runs * each));
        return EXAMINED_PER_SECOND * runs * each;
    }
}
