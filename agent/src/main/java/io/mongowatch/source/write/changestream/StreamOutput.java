package io.mongowatch.source.write.changestream;

import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.SourceContext;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;

/** Turns what one stream reads into observations. */
final class StreamOutput {
    /** A write can take this long to be read even when the stream is at the present. */
    private static final long IN_FLIGHT_MILLIS = 250;

    private static final long HEALTH_VALID_MILLIS = 10_000;

    private final SourceContext context;
    private final StreamScope scope;
    private final StreamOwner owner;

    StreamOutput(SourceContext context, StreamScope scope, StreamOwner owner) {
        this.context = context;
        this.scope = scope;
        this.owner = owner;
    }

    /** Emits the events of watched collections, with each drop in its place. Returns whether any was a write. */
    boolean events(List<EventBatch.Event> events, double lagSeconds, Sampling sampling) {
        List<Write> writes = new ArrayList<>(events.size());
        Namespace run = null;
        boolean watched = false;
        boolean written = false;
        for (EventBatch.Event event : events) {
            Write write = event.write();
            if (write == null) {
                batch(writes, lagSeconds, sampling);
                writes = new ArrayList<>();
                run = null;
                event.gone().stream()
                        .filter(context.tuning()::watches)
                        .forEach(namespace -> owner.noticed(namespace, true));
                continue;
            }
            if (!write.namespace().equals(run)) {
                run = write.namespace();
                watched = context.tuning().watches(run);
                if (watched) {
                    owner.noticed(run, false);
                }
            }
            if (watched) {
                writes.add(write);
                written = true;
            }
        }
        batch(writes, lagSeconds, sampling);
        return written;
    }

    void gap(Gap.Reason reason) {
        context.emit(new Gap(scope.shard(), reason));
    }

    void working(boolean written) {
        context.streamed(written);
        report(SourceHealth.State.FINE, owner.coverageNote());
    }

    void stalled(long millis) {
        blind("stalled: nothing has been majority-committed for " + SECONDS.format(millis / 1000.0));
    }

    void failed(ServerError error) {
        blind(Streams.SPEC.reason(error));
    }

    void closed() {
        context.emit(SourceHealth.lasting(Streams.SPEC.name(), scope.name(), SourceHealth.State.GONE, ""));
    }

    private void batch(List<Write> writes, double lagSeconds, Sampling sampling) {
        long throughMillis = context.now() - Math.max((long) (lagSeconds * 1000), IN_FLIGHT_MILLIS);
        context.emit(
                new WriteBatch(scope.name(), scope.shard(), writes, throughMillis, lagSeconds, 1.0 / sampling.oneIn()));
    }

    private void blind(String reason) {
        context.streamed(true);
        report(SourceHealth.State.BLIND, reason);
    }

    private void report(SourceHealth.State state, String note) {
        context.emit(new SourceHealth(
                Streams.SPEC.name(),
                scope.name(),
                state,
                note,
                OptionalDouble.empty(),
                context.now() + HEALTH_VALID_MILLIS));
    }
}
