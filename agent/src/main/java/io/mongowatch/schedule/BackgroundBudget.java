package io.mongowatch.schedule;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.Allowance;
import io.mongowatch.model.Clock;
import io.vertx.core.Future;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;

/**
 * What the background reads may cost the servers: their time, and the bytes that they pull from disk through the cache.
 * A read is paid for when it has ended, and the next waits until the debt is gone. The readers at work share equally.
 */
public final class BackgroundBudget {
    /** What a reader may save up, so that a small cluster is covered soon after a start. */
    private static final double SAVED_MILLIS = 15_000;

    private static final double SAVED_BYTES = 8.0 * MIB;

    /** A server that does not answer is not at work for the agent, and the reads must go on soon after it is back. */
    private static final long FAILURE_MILLIS = 250;

    private final Clock clock;
    private final Supplier<Allowance> allowance;
    private final Balances millis = new Balances(SAVED_MILLIS);
    private final Balances bytes = new Balances(SAVED_BYTES);
    private long refilledMillis;

    /** The readers in the background. */
    public enum Reader {
        SWEEP,
        SAMPLES,
        SURVEY,
        LOOK_BACK,
        INDEX_ADVICE,
        PROBES
    }

    /** A read that has to wait until its reader is out of debt. */
    public static final class Spent extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Spent() {
            super("the background budget is spent", null, false, false);
        }
    }

    private static final class Balances {
        private final Map<Reader, Double> spent = new EnumMap<>(Reader.class);
        private final double saved;

        Balances(double saved) {
            this.saved = saved;
        }

        void refill(double amount) {
            double share = amount / Math.max(1, spent.size());
            spent.replaceAll((reader, owed) -> owed - share);
            spent.values().removeIf(owed -> owed <= 0);
        }

        void spend(Reader reader, double amount) {
            if (amount > 0) {
                spent.merge(reader, amount, Double::sum);
            }
        }

        boolean isInDebt(Reader reader) {
            return spent.getOrDefault(reader, 0.0) >= saved;
        }
    }

    public BackgroundBudget(Clock clock, Supplier<Allowance> allowance) {
        this.clock = clock;
        this.allowance = allowance;
        refilledMillis = clock.millis();
    }

    /** Whether a reader may read now. What the cache already holds costs only time. */
    public boolean allows(Reader reader, boolean cached) {
        refill();
        return !millis.isInDebt(reader) && (cached || !bytes.isInDebt(reader));
    }

    public void charge(Reader reader, long serverMillis, double coldBytes) {
        refill();
        millis.spend(reader, (double) serverMillis);
        bytes.spend(reader, coldBytes);
    }

    /** Runs a read and charges for it. The time until its answer stands for the server's, which cannot be more. */
    public <T> Future<T> pay(Reader reader, Supplier<Future<T>> read, DoubleSupplier coldBytes) {
        long started = clock.millis();
        return read.get()
                .onComplete(
                        result -> charge(reader, clock.millis() - started, coldBytes.getAsDouble()),
                        failure -> charge(reader, Math.min(FAILURE_MILLIS, clock.millis() - started), 0));
    }

    private void refill() {
        long elapsed = clock.millis() - refilledMillis;
        refilledMillis += elapsed;
        millis.refill(elapsed * allowance.get().backgroundShare());
        bytes.refill(elapsed * allowance.get().backgroundBytesPerSecond() / 1000);
    }
}
