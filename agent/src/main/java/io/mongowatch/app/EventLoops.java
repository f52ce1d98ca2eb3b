package io.mongowatch.app;

import io.vertx.core.Deployable;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.util.concurrent.TimeUnit;

/** Starts Vert.x with few threads, and with no cache on disk. */
final class EventLoops {
    private static final long STOP_MILLIS = 3500;

    private EventLoops() {}

    static Vertx start() {
        return Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(2)
                .setWorkerPoolSize(4)
                .setInternalBlockingPoolSize(2)
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false)));
    }

    /** Deploys it, and gives it a moment to stop when the process ends. */
    static void deployUntilExit(Vertx vertx, Deployable loop) {
        String deployed = vertx.deployVerticle(loop).await();
        Runtime.getRuntime()
                .addShutdownHook(new Thread(() -> vertx.undeploy(deployed)
                        .timeout(STOP_MILLIS, TimeUnit.MILLISECONDS)
                        .otherwiseEmpty()
                        .await()));
    }
}
