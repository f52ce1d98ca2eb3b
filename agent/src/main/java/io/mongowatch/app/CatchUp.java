package io.mongowatch.app;

import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.engine.Engine;
import io.mongowatch.engine.EngineSettings;
import io.mongowatch.engine.lifecycle.PastReport;
import io.mongowatch.engine.lifecycle.Watch;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.lookback.LookBack;
import io.mongowatch.model.Role;
import io.mongowatch.model.Topology;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.write.FeedLink;
import io.vertx.core.Future;
import java.time.Instant;
import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has a watcher look back, in the background, over each time that it did not watch, newest first, and adds what it
 * finds to its history. The engine saves which times are left, so a restart loses none. A feed with a saved position
 * reads those writes too, but the watch of the present needs an operation or its counters to call them a storm.
 */
final class CatchUp {
    private static final Logger LOG = LoggerFactory.getLogger(CatchUp.class);

    /** The watch of the present gets its first polls and probes through before this begins. */
    private static final long START_MILLIS = 15_000;

    /** A burst is known by its edges, and one that ended just before the agent did may not have been reported. */
    private static final long EARLIER_MILLIS = 30_000;

    /** By then the watch has found what is still going on, so that the two make one episode. */
    private static final long JOINED_MILLIS = 60_000;

    private final FeedLink feeds;
    private final CollectionReads reads;
    private final Engine engine;
    private final EngineSettings settings;
    private @Nullable Reading reading;
    private boolean watching;

    private record Reading(Watch.Span unread, Watch.Span read, LookBack lookBack) {}

    CatchUp(FeedLink feeds, CollectionReads reads, Engine engine, EngineSettings settings) {
        this.feeds = feeds;
        this.reads = reads;
        this.engine = engine;
        this.settings = settings;
    }

    void assume(Role role) {
        stop();
        watching = role.watching();
    }

    /** Call it before each round, with the snapshot of the round before. */
    void advance(Snapshot last) {
        if (reading != null) {
            follow(reading);
            return;
        }
        engine.lookingBack(null);
        List<Watch.Span> unread = engine.unread();
        if (unread.isEmpty() || !watching) {
            return;
        }
        Watch.Span newest = unread.get(unread.size() - 1);
        long oldest =
                feeds.engine().now() - feeds.engine().tuning().feed().lookBack().toMillis();
        if (newest.untilMillis() <= oldest || last.topology().kind() == Topology.Kind.STANDALONE) {
            engine.settle(newest);
            return;
        }
        Watch.Span read = new Watch.Span(
                Math.max(oldest, newest.sinceMillis() - EARLIER_MILLIS), newest.untilMillis() + START_MILLIS);
        show(read, 0, OptionalDouble.empty());
        if (last.up() && feeds.engine().now() >= read.untilMillis()) {
            LOG.info(
                    "Looking back over {} that this agent did not watch, in the background",
                    SECONDS.format((read.untilMillis() - read.sinceMillis()) / 1000.0));
            reading = new Reading(
                    newest, read, new LookBack(feeds, reads, settings, read.sinceMillis(), read.untilMillis(), true));
        }
    }

    private void follow(Reading running) {
        LookBack.Progress progress = running.lookBack().progress();
        show(running.read(), progress.share(), progress.secondsLeft());
        if (!running.lookBack().report().succeeded()) {
            return;
        }
        PastReport report = running.lookBack().report().result();
        if (report.episodes().stream().anyMatch(PastReport::isGoingOn)
                && feeds.engine().now() < running.unread().untilMillis() + JOINED_MILLIS) {
            return;
        }
        reading = null;
        engine.remember(report);
        engine.settle(running.unread());
        LOG.info("{} Episodes found: {}.", report.summary(), report.episodes().size());
        report.notes().forEach(note -> LOG.info("{}", note));
    }

    private void show(Watch.Span span, double share, OptionalDouble secondsLeft) {
        engine.lookingBack(new Snapshot.LookingBack(
                wallTime(span.sinceMillis()), wallTime(span.untilMillis()), share, secondsLeft));
    }

    private Instant wallTime(long millis) {
        return Instant.ofEpochSecond((millis + feeds.engine().clock().wallAheadMillis()) / 1000);
    }

    Future<Void> stop() {
        watching = false;
        Reading running = reading;
        reading = null;
        if (running == null) {
            return Future.succeededFuture();
        }
        LOG.info("The look back was stopped before its end, and begins again when this agent next watches");
        return running.lookBack().stop();
    }
}
