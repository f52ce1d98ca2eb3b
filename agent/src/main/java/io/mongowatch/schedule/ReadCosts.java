package io.mongowatch.schedule;

import io.mongowatch.model.Measurements;
import io.mongowatch.model.Metric;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Sums what each reader asks of the servers. Readers share their gateways, so a reader's name follows its work from one
 * callback to the next. Use it from one thread.
 */
public final class ReadCosts {
    private static final Metric COMMANDS =
            Metric.of("reader_commands_total", "Commands that a poll, its probes or a feed has sent.", "reader");
    private static final Metric SECONDS = Metric.of(
            "reader_wait_seconds_total",
            "Time that it waited for their answers, which the servers' own"
                    + " time cannot exceed. A feed's wait for new writes is left out.",
            "reader");
    private static final Metric BYTES = Metric.of("reader_reply_bytes_total", "Bytes of those answers.", "reader");

    public static final List<Metric> METRICS = List.of(COMMANDS, SECONDS, BYTES);

    private final Map<String, Sum> sums = new ConcurrentHashMap<>();
    private String reader = "other";

    private record Sum(double commands, double seconds, double bytes) {
        Sum plus(Sum other) {
            return new Sum(commands + other.commands, seconds + other.seconds, bytes + other.bytes);
        }
    }

    /** Lays some work to a reader, with all that follows from it. */
    public <T> T as(String name, Supplier<T> work) {
        String outer = reader;
        reader = name;
        try {
            return work.get();
        } finally {
            reader = outer;
        }
    }

    public void run(String name, Runnable work) {
        as(name, () -> {
            work.run();
            return true;
        });
    }

    /** The same work, for the present reader whenever it is run. */
    Runnable carry(Runnable work) {
        String name = reader;
        return () -> run(name, work);
    }

    /** The same result, whose listeners work for the present reader. */
    public <T> Future<T> carry(Future<T> result) {
        String name = reader;
        Promise<T> carried = Promise.promise();
        result.onComplete(done -> run(name, () -> carried.handle(done)));
        return carried.future();
    }

    /** Notes one command of the present reader. */
    public void charge(double seconds, double replyBytes) {
        sums.merge(reader, new Sum(1, seconds, replyBytes), Sum::plus);
    }

    /** Any thread may call it. */
    public void export(Measurements metrics) {
        sums.forEach((name, sum) -> {
            metrics.put(COMMANDS, sum.commands(), name);
            metrics.put(SECONDS, sum.seconds(), name);
            metrics.put(BYTES, sum.bytes(), name);
        });
    }
}
