package io.mongowatch.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.config.ConfigException;
import io.mongowatch.config.Settings;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Namespace;
import io.mongowatch.mongo.Budget;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.mongo.DriverConnector;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.shardkey.Comparison;
import io.mongowatch.shardkey.ComparisonReport;
import io.mongowatch.shardkey.Sample;
import io.mongowatch.shardkey.Sampler;
import io.mongowatch.shardkey.ShardKey;
import io.vertx.core.Context;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.List;

/** The {@code shard-key} command: samples a collection once and tries each candidate on the sample. */
final class ShardKeyCommand {
    private static final int MAX_KEYS = 10;
    private static final int MAX_SAMPLE = 1_000_000;
    private static final int MAX_SHARDS = 1000;
    private static final double QUERIES_PER_SECOND = 100;

    private ShardKeyCommand() {}

    static int run(Settings settings, String collection, List<String> keys, int sampleSize, int shards, boolean json) {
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
        List<ShardKey> candidates = keys.stream().map(ShardKey::parse).toList();
        Vertx vertx = EventLoops.start();
        Context context = vertx.getOrCreateContext();
        Clock clock = new SystemClock();
        Budget budget = new Budget(clock, new EventLoopTimers(context), () -> QUERIES_PER_SECOND);
        Deployment mongo = new Deployment(new DriverConnector(context, settings.mongo()), budget, clock);
        Promise<Sample> sampled = Promise.promise();
        context.runOnContext(start -> mongo.refresh()
                .compose(connected -> new Sampler(mongo.router(), namespace).take(candidates, sampleSize))
                .onComplete(
                        sampled::complete,
                        failure ->
                                sampled.fail(failure instanceof ConfigException ? failure : ServerError.of(failure))));
        Comparison comparison = Comparison.of(sampled.future().await(), candidates, shards, settings.redact());
        System.out.writeBytes(
                (json ? ComparisonReport.json(comparison) : ComparisonReport.text(comparison)).getBytes(UTF_8));
        System.out.flush();
        return 0;
    }
}
