package io.mongowatch.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.config.ConfigException;
import io.mongowatch.config.Settings;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Namespace;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.mongo.DriverConnector;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.QueryBudget;
import io.mongowatch.schedule.Scheduler;
import io.mongowatch.schedule.Timers;
import io.mongowatch.shardkey.Comparison;
import io.mongowatch.shardkey.ComparisonReport;
import io.mongowatch.shardkey.Sampler;
import io.mongowatch.shardkey.ShardKey;
import io.mongowatch.shardkey.Workload;
import io.mongowatch.shardkey.WorkloadWatch;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.Optional;

/** The {@code shard-key} command: samples a collection once and tries each candidate on the sample. */
final class ShardKeyCommand {
    private static final int MAX_KEYS = 10;
    private static final int MAX_SAMPLE = 1_000_000;
    private static final int MAX_SHARDS = 1000;
    private static final double MAX_WATCH_SECONDS = 86_400;

    /** The user has asked for this one sample, so only its queries are counted. */
    private static final Allowance ALLOWANCE = new Allowance(100, 0, 0);

    private ShardKeyCommand() {}

    static int run(
            Settings settings,
            String collection,
            List<String> keys,
            int sampleSize,
            int shards,
            double watchSeconds,
            boolean json) {
        Namespace namespace = Namespace.parse(collection);
        if (namespace.database().isEmpty() || namespace.collection().isEmpty()) {
            throw new ConfigException("name the collection as DB.COLLECTION, such as shop.orders");
        }
        if (keys.size() > MAX_KEYS) {
            throw new ConfigException("at most " + MAX_KEYS + " keys can be compared at once");
        }
        if (sampleSize < 100 || sampleSize > MAX_SAMPLE) {
            throw new ConfigException("--sample must be between 100 and 1,000,000");
        }
        if (shards == 1 || shards > MAX_SHARDS) {
            throw new ConfigException("--shards must be between 2 and 1,000");
        }
        if (watchSeconds > MAX_WATCH_SECONDS) {
            throw new ConfigException("--watch must be at most 24h");
        }
        List<ShardKey> candidates = keys.stream().map(ShardKey::parse).toList();
        Vertx vertx = new Host(settings).vertx;
        Context context = vertx.getOrCreateContext();
        Clock clock = new SystemClock();
        Timers timers = new EventLoopTimers(context);
        QueryBudget budget = new Scheduler(clock, timers, () -> ALLOWANCE).queries();
        Deployment mongo = new Deployment(new DriverConnector(context, settings.mongo()), budget, clock);
        Promise<Comparison> sampled = Promise.promise();
        context.runOnContext(start -> mongo.refresh()
                .compose(connected ->
                        new Sampler(mongo.router(Priority.BULK).forDocuments(), namespace).take(candidates, sampleSize))
                .compose(sample -> (watchSeconds > 0
                                ? new WorkloadWatch(mongo.router(Priority.ROUTINE), sample, clock, timers)
                                        .watch(watchSeconds)
                                : Future.succeededFuture(Optional.<Workload>empty()))
                        .map(workload -> Comparison.of(sample, workload, candidates, shards, settings.redact())))
                .onComplete(
                        sampled::complete,
                        failure ->
                                sampled.fail(failure instanceof ConfigException ? failure : ServerError.of(failure))));
        Comparison comparison = sampled.future().await();
        System.out.writeBytes(
                (json ? ComparisonReport.json(comparison) : ComparisonReport.text(comparison)).getBytes(UTF_8));
        System.out.flush();
        return 0;
    }
}
