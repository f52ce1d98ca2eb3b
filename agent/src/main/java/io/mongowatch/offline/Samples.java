package io.mongowatch.offline;

import io.mongowatch.parse.ftdc.MetricChunk;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Optional;

/** One server's samples in the order of time, at most one in each stride. Only one chunk's are in memory. */
final class Samples {
    private final Server server;
    private final Collected collected;
    private final Period period;
    private final long strideMillis;
    private final Iterator<Server.Chunk> chunks;
    private final Deque<Sample> ready = new ArrayDeque<>();
    private long wantedMillis;

    Samples(Server server, Collected collected, Period period, long strideMillis) {
        this.server = server;
        this.collected = collected;
        this.period = period;
        this.strideMillis = strideMillis;
        chunks = server.chunks.iterator();
        wantedMillis = period.fromMillis();
    }

    /** The next one, which stays the next. */
    Optional<Sample> peek() {
        while (ready.isEmpty() && chunks.hasNext()) {
            Server.Chunk chunk = chunks.next();
            if (chunk.period().meets(new Period(wantedMillis, period.untilMillis()))) {
                MetricChunk.unpack(collected.spill.read(chunk.place())).ifPresent(this::unpack);
            }
        }
        return Optional.ofNullable(ready.peek());
    }

    Optional<Sample> next() {
        return peek().map(next -> ready.remove());
    }

    /** The interim file repeats samples that the last file may have too, so time only moves forward here. */
    private void unpack(MetricChunk chunk) {
        for (int i = 0; i < chunk.samples(); i++) {
            long taken = chunk.millisOf(i);
            if (taken >= wantedMillis && taken <= period.untilMillis()) {
                Sample.of(chunk.sample(i), taken, server.id(), collected.delays).ifPresent(sample -> {
                    ready.add(sample);
                    wantedMillis = (taken / strideMillis + 1) * strideMillis;
                });
            }
        }
    }
}
