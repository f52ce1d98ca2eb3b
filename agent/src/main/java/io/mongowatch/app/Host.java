package io.mongowatch.app;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.config.ConfigException;
import io.mongowatch.config.Settings;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.source.write.ReplyTurns;
import io.vertx.core.Deployable;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** What the clusters of one process share: its threads and its memory. */
final class Host {
    private static final long STOP_MILLIS = 3500;
    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();

    /** The part of {@code -Xmx} that the collector keeps empty. */
    private static final long SURVIVOR_MEGABYTES = 6;

    final Vertx vertx;

    /** Null for one cluster, whose own turns are the only ones. */
    final @Nullable ReplyTurns oplogTurns;

    private final Set<String> deployed = ConcurrentHashMap.newKeySet();
    private volatile int clusters;

    /** Vert.x gets few threads, and no cache on disk. A worker may wait long for one cluster's name server. */
    Host(Settings settings) {
        makeRoomFor(settings.watched().size());
        vertx = Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(settings.isFleet() ? 4 : 2)
                .setWorkerPoolSize(settings.isFleet() ? 16 : 4)
                .setInternalBlockingPoolSize(2)
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false)));
        oplogTurns = settings.isFleet()
                ? ReplyTurns.forFleet(
                        new EventLoopTimers(vertx.getOrCreateContext()), MemoryBudget.fleetReplies(HEAP_BYTES))
                : null;
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(List.copyOf(deployed))));
    }

    /** From now on each cluster has one of this many shares of the heap. */
    void makeRoomFor(int count) {
        if (!MemoryBudget.fits(HEAP_BYTES, count)) {
            long megabytes = LongStream.iterate(256, size -> size + 64)
                    .filter(size -> MemoryBudget.fits((size - SURVIVOR_MEGABYTES) * MIB, count))
                    .findFirst()
                    .orElseThrow();
            throw new ConfigException(count + " clusters need a larger heap; start the agent with JAVA_OPTS=-Xmx"
                    + megabytes + "m, or split the list");
        }
        clusters = count;
    }

    int clusters() {
        return clusters;
    }

    /** It runs until it is stopped by the id that this returns, or the process ends. */
    String start(Deployable loop) {
        String id = vertx.deployVerticle(loop).await();
        deployed.add(id);
        return id;
    }

    /** Gives them a moment together, since a frozen server would keep one waiting. */
    void stop(List<String> ids) {
        Future.join(ids.stream().filter(deployed::remove).map(vertx::undeploy).toList())
                .timeout(STOP_MILLIS, TimeUnit.MILLISECONDS)
                .otherwiseEmpty()
                .await();
    }
}
