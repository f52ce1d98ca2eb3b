package io.mongowatch.source.operation;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Probe;
import io.mongowatch.model.load.ReadKey;
import io.mongowatch.model.operation.QueryWork;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Timers;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.load.Sightings;
import io.vertx.core.Future;
import java.time.Duration;

/**
 * Reports the costliest shapes once a second. Where the primaries cannot be sampled directly, it samples them through
 * the router. On request it takes a quick series of samples.
 */
public final class SamplePoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("shapes")
            .offers(TopShapes.class)
            .offers(QueryWork.class)
            .offers(Answer.DocumentSize.class)
            .offers(ReadKey.class)
            .answers(Probe.SampleOperations.class, TopShapes.class)
            .needs(Grant.Resource.CLUSTER, "inprog")
            .polled(ofSeconds(1));

    /** A sample goes through all of a server's connections, so one that is slow is taken less often. */
    private static final int REST_FACTOR = 50;

    private static final long MAX_REST_MILLIS = 5000;
    private static final int SERIES = 20;
    private static final long SERIES_GAP_MILLIS = 90;
    private static final long SERIES_REST_MILLIS = 5000;

    /** Series lie this many times as far apart as one sample takes, so a slow server gets few. */
    private static final int SERIES_REST_FACTOR = 500;

    private final EngineLink engine;
    private final Timers timers;
    private final ShapeLedger shapes;
    private final Sightings sightings;
    private final Cadence samples = Cadence.every(Duration.ZERO);
    private long seriesMillis;
    private long sampleTookMillis;

    public SamplePoll(EngineLink engine, Timers timers, ShapeLedger shapes, Sightings sightings) {
        this.engine = engine;
        this.timers = timers;
        this.shapes = shapes;
        this.sightings = sightings;
    }

    @Override
    public Future<String> read() {
        long started = engine.now();
        shapes.takeWork(started).ifPresent(engine::emit);
        if (sightings.reachesEveryPrimary()) {
            engine.emit(shapes.top(started));
            return Future.succeededFuture("");
        }
        if (!samples.isDue(started)) {
            return Future.succeededFuture("");
        }
        return sample().map(top -> {
            samples.restFor(started, Math.min(MAX_REST_MILLIS, REST_FACTOR * (engine.now() - started)));
            engine.emit(top);
            return "";
        });
    }

    /** Takes a series, unless the last was too recent. It shows every collection, so all detectors share one. */
    public Future<TopShapes> series() {
        if (engine.now() - seriesMillis < Math.max(SERIES_REST_MILLIS, SERIES_REST_FACTOR * sampleTookMillis)) {
            return Future.succeededFuture(shapes.top(engine.now()));
        }
        seriesMillis = engine.now();
        return series(SERIES);
    }

    /** The gaps vary, so that the samples cannot keep step with a job's own timer. */
    private Future<TopShapes> series(int left) {
        return sample().compose(top -> left == 1
                ? Future.succeededFuture(top)
                : Future.<Void>future(rested -> timers.after(1 + left * 37L % SERIES_GAP_MILLIS, rested::complete))
                        .compose(rested -> series(left - 1)));
    }

    private Future<TopShapes> sample() {
        long started = engine.now();
        return sightings.sampleThroughRouter().map(done -> {
            // The figure at most doubles, so that one sample that is slow by chance holds up no series.
            sampleTookMillis = Math.min(engine.now() - started, 2 * sampleTookMillis + 1);
            return shapes.top(engine.now());
        });
    }
}
