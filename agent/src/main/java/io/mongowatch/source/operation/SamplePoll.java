package io.mongowatch.source.operation;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Probe;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.OptionalLong;

/**
 * Samples the running operations about once a second, so that a shape is caught as often as it takes time, however fast each
 * run is. On request it takes a quick series of samples.
 */
public final class SamplePoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("shapes")
            .offers(TopShapes.class)
            .offers(Answer.DocumentSize.class)
            .answers(
                    Probe.SampleOperations.class,
                    TopShapes.class,
                    (context, probe) -> series(context, SamplePoll.SERIES))
            .needs(Grant.Resource.CLUSTER, "inprog")
            .polled(ofSeconds(1), SamplePoll::new);

    private static final int SERIES = 20;
    private static final long SERIES_GAP_MILLIS = 90;
    /** A sample goes through all of a server's connections, so one that is slow is taken less often. */
    private static final int REST_FACTOR = 50;

    private static final long MAX_REST_MILLIS = 5000;

    private final SourceContext context;
    private long dueMillis;

    SamplePoll(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        long started = context.now();
        if (started < dueMillis) {
            return Future.succeededFuture("");
        }
        return sample(context).map(top -> {
            dueMillis = started + Math.min(MAX_REST_MILLIS, REST_FACTOR * (context.now() - started));
            context.emit(top);
            return "";
        });
    }

    private static Future<TopShapes> sample(SourceContext context) {
        double seconds = context.shapes.beginSample(context.now(), MAX_REST_MILLIS);
        return OperationSampler.sample(context.router(), caught -> take(context, caught, seconds))
                .map(done -> {
                    context.shapes.endSample(context.now());
                    return context.shapes.top(context.now());
                });
    }

    /** The sample stands for this many seconds. */
    private static void take(SourceContext context, OperationSampler.Caught caught, double seconds) {
        Shape shape = caught.shape();
        if (context.tuning().watches(shape.namespace())) {
            long now = context.now();
            context.activity.used(shape.namespace());
            context.shapes.caught(
                    new ShapeLedger.Runner(shape, caught.plan(), caught.appName()),
                    caught.user(),
                    now,
                    caught.laterBatch()
                            ? OptionalLong.empty()
                            : OptionalLong.of(now - (long) (caught.seconds() * 1000)),
                    seconds);
            context.targets.consider(shape, caught.plan(), caught.seconds(), caught.filter());
        }
    }

    /** The gaps vary, so that the samples cannot keep step with a job's own timer. */
    private static Future<TopShapes> series(SourceContext context, int left) {
        if (left == SERIES && !context.shapes.beginSeries(context.now())) {
            return Future.succeededFuture(context.shapes.top(context.now()));
        }
        return sample(context)
                .compose(top -> left == 1
                        ? Future.succeededFuture(top)
                        : Future.<Void>future(rested ->
                                        context.timers.after(1 + left * 37L % SERIES_GAP_MILLIS, rested::complete))
                                .compose(rested -> series(context, left - 1)));
    }
}
