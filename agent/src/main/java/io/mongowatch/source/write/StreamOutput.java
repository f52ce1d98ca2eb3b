package io.mongowatch.source.write;

import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.CollectionRemoval;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.parse.write.FeedEvent;
import io.mongowatch.source.SourceContext;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns what one stream of either feed reads into observations. */
public final class StreamOutput {
    private static final Logger LOG = LoggerFactory.getLogger(StreamOutput.class);

    /** A write can take this long to be read even when the stream is at the present. */
    private static final long IN_FLIGHT_MILLIS = 250;

    private static final long HEALTH_VALID_MILLIS = 10_000;

    /** A rename to another database drops the original this soon after its copy has got the new name. */
    private static final long COPY_DROPPED_MILLIS = 2000;

    private final SourceContext context;
    private final StreamScope scope;
    private final FeedConsumer consumer;
    private long copiedMillis;

    public StreamOutput(SourceContext context, StreamScope scope, FeedConsumer consumer) {
        this.context = context;
        this.scope = scope;
        this.consumer = consumer;
        consumer.opened(scope);
    }

    /** Emits the events of watched collections, with each drop in its place. */
    public void events(List<FeedEvent> events, double lagSeconds, double sampleRatio) {
        List<Write> writes = new ArrayList<>(events.size());
        Namespace run = null;
        boolean watched = false;
        for (FeedEvent event : events) {
            Write write = event.write();
            if (write == null) {
                // The writes after a drop are still to come, so this batch reaches no further than its own.
                if (!writes.isEmpty()) {
                    batch(writes, writes.get(writes.size() - 1).atMillis(), lagSeconds, sampleRatio);
                }
                writes = new ArrayList<>();
                removed(event);
                continue;
            }
            if (!write.namespace().equals(run)) {
                run = write.namespace();
                watched = context.tuning().watches(run);
            }
            if (watched) {
                writes.add(write);
            }
        }
        batch(
                writes,
                context.now() - Math.max(Math.round(lagSeconds * 1000), IN_FLIGHT_MILLIS),
                lagSeconds,
                sampleRatio);
    }

    private void removed(FeedEvent event) {
        boolean endsARename = event.isDrop() && event.goneMillis() - copiedMillis <= COPY_DROPPED_MILLIS;
        copiedMillis = event.endsACopy() ? event.goneMillis() : endsARename ? 0 : copiedMillis;
        event.gone().stream().filter(context.tuning()::watches).forEach(namespace -> {
            consumer.take(scope, new CollectionRemoval(event.goneMillis(), namespace, event.isDrop() && !endsARename));
            consumer.take(scope, new CollectionGone(namespace));
        });
    }

    /** Returns how many seconds behind the stream is after this reply. */
    public double measure(LagPolicy lag, LagPolicy.Progress reply) {
        boolean wasBehind = lag.isBehind();
        double lagSeconds = lag.measure(context.now(), reply);
        if (wasBehind && !lag.isBehind() && consumer.isLive()) {
            LOG.info("The stream {} has caught up", scope.name());
        }
        return lagSeconds;
    }

    public void gap(Gap.Reason reason) {
        consumer.take(scope, new Gap(scope.shard(), reason));
    }

    /**
     * Reports a stream that has answered, with any limit on what it covers. It is blind if its position stands still.
     */
    public void answered(LagPolicy lag, String note) {
        if (lag.isStalled(context.now())) {
            blind("stalled: nothing has been majority-committed for "
                    + SECONDS.format(lag.stillMillis(context.now()) / 1000.0));
        } else {
            report(SourceHealth.State.FINE, note);
        }
    }

    public void blind(String reason) {
        report(SourceHealth.State.BLIND, reason);
    }

    public void closed() {
        consumer.take(scope, SourceHealth.lasting(Feeds.SPEC.name(), scope.name(), SourceHealth.State.GONE, ""));
    }

    private void batch(List<Write> writes, long throughMillis, double lagSeconds, double sampleRatio) {
        consumer.take(
                scope, new WriteBatch(scope.name(), scope.shard(), writes, throughMillis, lagSeconds, sampleRatio));
    }

    private void report(SourceHealth.State state, String note) {
        consumer.take(
                scope,
                new SourceHealth(
                        Feeds.SPEC.name(),
                        scope.name(),
                        state,
                        note,
                        OptionalDouble.empty(),
                        context.now() + HEALTH_VALID_MILLIS));
    }
}
