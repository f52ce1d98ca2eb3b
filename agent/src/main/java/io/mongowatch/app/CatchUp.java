package io.mongowatch.app;

import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.engine.Engine;
import io.mongowatch.engine.EngineSettings;
import io.mongowatch.engine.PastReport;
import io.mongowatch.lookback.LookBack;
import io.mongowatch.model.Role;
import io.mongowatch.model.Topology;
import io.mongowatch.mongo.Timers;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has a watcher look back, in the background, over the time that it has no record of, and adds what it finds to its history. */
final class CatchUp {
    private static final Logger LOG = LoggerFactory.getLogger(CatchUp.class);

    /** The watch of the present gets its first polls and probes through before this begins. */
    private static final long START_MILLIS = 15_000;

    /** By then the watch has found what is still going on, so that the two make one episode. */
    private static final long JOINED_MILLIS = 60_000;

    private static final long NEGLIGIBLE_MILLIS = 120_000;

    private final SourceContext context;
    private final Engine engine;
    private final EngineSettings settings;
    private Timers.Timer timer = () -> {};
    private @Nullable LookBack lookBack;

    CatchUp(SourceContext context, Engine engine, EngineSettings settings) {
        this.context = context;
        this.engine = engine;
        this.settings = settings;
    }

    /** With saved positions the feed reads what was missed by itself. */
    void assume(Role role) {
        stop();
        long until = context.now();
        long since = Math.max(until - context.tuning().feed().lookBack().toMillis(), engine.lastWatchedMillis());
        if (role.watching()
                && context.bookmarks.streams().isEmpty()
                && until - since >= NEGLIGIBLE_MILLIS
                && context.inventory.topology().kind() != Topology.Kind.STANDALONE) {
            timer = context.timers.after(START_MILLIS, () -> begin(since, until));
        }
    }

    private void begin(long sinceMillis, long untilMillis) {
        LOG.info(
                "Looking back over the last {}, in the background",
                SECONDS.format((untilMillis - sinceMillis) / 1000.0));
        LookBack started = new LookBack(context, settings, sinceMillis, untilMillis, true);
        lookBack = started;
        started.report().onSuccess(report -> {
            if (started.equals(lookBack)) {
                lookBack = null;
                boolean goingOn = report.episodes().stream().anyMatch(PastReport::isGoingOn);
                timer = context.timers.after(
                        goingOn ? untilMillis + JOINED_MILLIS - context.now() : 0, () -> keep(report));
            }
        });
    }

    private void keep(PastReport report) {
        engine.remember(report);
        LOG.info("{} Episodes found: {}.", report.summary(), report.episodes().size());
        report.notes().forEach(note -> LOG.info("{}", note));
    }

    Future<Void> stop() {
        timer.cancel();
        LookBack running = lookBack;
        lookBack = null;
        if (running == null) {
            return Future.succeededFuture();
        }
        LOG.info("The look back was stopped before its end; check --since does the same");
        return running.stop();
    }
}
