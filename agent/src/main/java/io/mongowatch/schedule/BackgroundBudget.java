package io.mongowatch.schedule;

import static io.mongowatch.model.Unit.MIB;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Allowance;
import io.mongowatch.model.Clock;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What the background reads may cost the servers: their time, and the bytes that they pull from disk through the cache.
 * The readers at work share equally. A read waits until its reader has saved up the bytes that it is expected to pull,
 * and what it really took is settled when it has ended.
 */
public final class BackgroundBudget {
    /** What a reader may save up, so that a small cluster is covered soon after a start. */
    private static final double SAVED_MILLIS = 15_000;

    private static final double SAVED_BYTES = 8.0 * MIB;

    /** Readers may borrow their first savings from this much of the allowance, which then pays for them. */
    private static final long ADVANCE_MILLIS = 60_000;

    /** A server that does not answer is not at work for the agent, and the reads must go on soon after it is back. */
    private static final long FAILURE_MILLIS = 250;

    private final Clock clock;
    private final Supplier<Allowance> allowance;
    private final Map<Reader, Account> millis = accounts(SAVED_MILLIS);
    private final Map<Reader, Account> bytes = accounts(0);

    /** A large read is saved for apart, so that it neither holds up the small ones nor is starved by them. */
    private final Map<Reader, Account> bytesOfLargeReads = accounts(0);

    private long refilledMillis;
    private double earnedBytes;
    private double givenBytes;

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

    private static final class Account {
        private double saved;
        private double balance;

        /** The highest price that it could not pay. It saves up to that, and pays nothing before. */
        private double awaited;

        private double borrowed;

        Account(double saved) {
            this.saved = saved;
            balance = saved;
        }

        double lack() {
            return Math.max(saved, awaited) - balance;
        }

        /** Returns how much of the offer it took. */
        double receive(double offer) {
            double before = balance;
            balance = Math.min(Math.max(saved, awaited), balance + offer);
            return balance - before;
        }

        boolean covers(double price) {
            awaited = price > balance ? Math.max(awaited, price) : awaited;
            return balance >= awaited;
        }

        void spend(double amount) {
            balance -= amount;
            awaited = amount > 0 ? 0 : awaited;
        }
    }

    private static Map<Reader, Account> accounts(double saved) {
        return Stream.of(Reader.values()).collect(Collectors.toMap(reader -> reader, reader -> new Account(saved)));
    }

    public BackgroundBudget(Clock clock, Supplier<Allowance> allowance) {
        this.clock = clock;
        this.allowance = allowance;
        refilledMillis = clock.millis();
    }

    /** Whether a reader may read what the cache already holds, which costs only time. */
    public boolean allowsCached(Reader reader) {
        refill();
        return of(millis, reader).balance > 0;
    }

    /** Whether a reader may pull this much from disk now. At a price of zero, it only has to be out of debt. */
    public boolean allows(Reader reader, double price) {
        boolean hasTime = allowsCached(reader);
        Account own = of(bytes, reader);
        own.saved = SAVED_BYTES;
        if (price <= SAVED_BYTES) {
            lend(own, price);
        }
        return bytesFor(reader, price).covers(price)
                && hasTime
                && Math.min(own.balance, of(bytesOfLargeReads, reader).balance) >= 0;
    }

    /** Lends only what a read lacks, so that nothing lies unused with the readers that happen to ask first. */
    private void lend(Account account, double price) {
        double lacking = price - account.balance;
        double advance = ADVANCE_MILLIS * allowance.get().backgroundBytesPerSecond() / 1000;
        double available = Math.min(SAVED_BYTES - account.borrowed, Math.max(advance, earnedBytes) - givenBytes);
        if (lacking > 0 && lacking <= available) {
            account.borrowed += lacking;
            account.balance = price;
            givenBytes += lacking;
        }
    }

    public void charge(Reader reader, long serverMillis, double coldBytes) {
        refill();
        of(millis, reader).spend((double) serverMillis);
        bytesFor(reader, coldBytes).spend(coldBytes);
    }

    private Account bytesFor(Reader reader, double price) {
        return of(price > SAVED_BYTES ? bytesOfLargeReads : bytes, reader);
    }

    private static Account of(Map<Reader, Account> accounts, Reader reader) {
        return requireNonNull(accounts.get(reader));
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
        double earned = elapsed * allowance.get().backgroundBytesPerSecond() / 1000;
        earnedBytes += earned;
        share(elapsed * allowance.get().backgroundShare(), millis.values().stream());
        givenBytes += share(
                Math.min(earned, earnedBytes - givenBytes),
                Stream.concat(bytes.values().stream(), bytesOfLargeReads.values().stream()));
    }

    /** Gives equal parts. What one account does not need goes to the others. Returns how much was taken. */
    private static double share(double amount, Stream<Account> accounts) {
        if (amount <= 0) {
            return 0;
        }
        List<Account> lacking = accounts.filter(account -> account.lack() > 0)
                .sorted(Comparator.comparingDouble(Account::lack))
                .toList();
        double left = amount;
        for (int i = 0; i < lacking.size(); i++) {
            left -= lacking.get(i).receive(left / (lacking.size() - i));
        }
        return amount - left;
    }
}
