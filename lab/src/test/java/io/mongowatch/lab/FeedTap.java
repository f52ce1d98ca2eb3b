package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.app.EventLoopTimers;
import io.mongowatch.app.SystemClock;
import io.mongowatch.config.Option;
import io.mongowatch.config.Settings;
import io.mongowatch.config.SettingsLoader;
import io.mongowatch.detect.Detectors;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Identity;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Observation;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.mongo.DriverConnector;
import io.mongowatch.schedule.Scheduler;
import io.mongowatch.schedule.Timers;
import io.mongowatch.source.AgentSources;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Examination;
import io.mongowatch.source.Sources;
import io.mongowatch.source.collection.CatalogPoll;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;

/** The agent's sources in this process, with every write that their feed gives kept for comparison. */
final class FeedTap implements AutoCloseable {
    private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    private final Context loop = vertx.getOrCreateContext();
    private final Queue<Observation> seen = new ConcurrentLinkedQueue<>();
    private final Map<String, String> environment;
    private volatile Settings settings;
    private AgentSources sources;
    private Deployment mongo;

    FeedTap(Map<String, String> environment, String mode) {
        this.environment = environment;
        switchTo(mode);
        onLoop(this::start);
        until("the " + mode + " feed to start", 60, () -> !all(WriteBatch.class).isEmpty());
    }

    private Future<?> start() {
        Clock clock = new SystemClock();
        Timers timers = new EventLoopTimers(loop);
        Inventory inventory = new Inventory(new MemoryBudget(128 * MIB));
        Scheduler scheduler = new Scheduler(clock, timers, () -> Allowance.DEFAULT);
        mongo = new Deployment(new DriverConnector(loop, settings.mongo()), scheduler.queries(), clock);
        EngineLink engine = new EngineLink(clock, () -> settings.tuning(), inventory, observation -> {
            inventory.update(observation);
            // The catalog reports a dropped collection too, if it happens to be read at the right moment.
            if (!(observation instanceof CollectionGone) || !isCalledByTheCatalog()) {
                seen.add(observation);
            }
        });
        Sources wired =
                new Sources(engine, mongo, scheduler, Bookmarks.empty(), new Examination(Examination.Effort.WATCH));
        sources = new AgentSources(wired, "tap", new Identity("tap", ""), AgentSources.Participation.GUEST, role -> {});
        return Future.succeededFuture();
    }

    private static boolean isCalledByTheCatalog() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(CatalogPoll.class.getName())));
    }

    private void onLoop(Supplier<Future<?>> work) {
        Promise<Void> done = Promise.promise();
        loop.runOnContext(now -> work.get().onComplete(result -> done.complete()));
        done.future().await();
    }

    /** As a reload of the settings would. */
    void switchTo(String mode) {
        Path file = Scratch.file(
                "settings.yml",
                "{stream: {mode: " + mode + ", sample_above: 0}, namespaces: {exclude: [ignored, '*.tmp_*']}}");
        settings = SettingsLoader.load(
                Map.of(Option.CONFIG_FILE, List.of(file.toString())), environment, Detectors.specs());
    }

    <T> List<T> all(Class<T> kind) {
        return seen.stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    List<Write> writes(String shard) {
        return all(WriteBatch.class).stream()
                .filter(batch -> shard.isEmpty() || batch.shard().equals(shard))
                .flatMap(batch -> batch.events().stream())
                .toList();
    }

    List<Write> writesTo(String namespace) {
        return writes("").stream()
                .filter(write -> write.namespace().toString().equals(namespace))
                .toList();
    }

    @Override
    public void close() {
        onLoop(() -> sources.stop().transform(stopped -> mongo.close()));
        vertx.close().await();
    }
}
