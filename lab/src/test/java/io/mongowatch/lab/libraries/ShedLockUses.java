package io.mongowatch.lab.libraries;

import static io.mongowatch.lab.libraries.Library.SHEDLOCK;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockingTaskExecutor;
import net.javacrumbs.shedlock.provider.mongo.MongoLockProvider;

/** ShedLock. A node learns that a lock is taken from a duplicate-key error, so refused writes are its normal work. */
final class ShedLockUses {
    static final List<Use> ALL =
            List.of(Use.healthy(SHEDLOCK, "scheduler", "three nodes compete for a lock", ShedLockUses::competing));

    private ShedLockUses() {}

    private static void competing(Application app) {
        AtomicInteger tries = new AtomicInteger();
        AtomicInteger runs = new AtomicInteger();
        Runnable task = runs::incrementAndGet;
        for (int node = 0; node < 3; node++) {
            LockingTaskExecutor executor = new DefaultLockingTaskExecutor(new MongoLockProvider(app.database));
            app.every(1000, turn -> {
                tries.incrementAndGet();
                executor.executeWithLock(
                        task,
                        new LockConfiguration(Instant.now(), "outbox", Duration.ofSeconds(30), Duration.ofMillis(900)));
            });
        }
        app.leaves("locks won and lost", () -> runs.get() > 10 && tries.get() > 2 * runs.get());
    }
}
