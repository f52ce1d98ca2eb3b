package io.mongowatch.detect.write;

import static io.mongowatch.model.write.Removals.Means.DELETE;
import static io.mongowatch.model.write.Removals.Means.DROP;
import static io.mongowatch.model.write.Removals.Means.DROP_DATABASE;

import io.mongowatch.ledger.write.Burst;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.write.Removals;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What is known so far of a large collection that seems to have lost its documents. */
final class Loss {
    /** One operation on each shard did it, or a few. A queue is drained by many. */
    private static final double FEW_OPERATIONS = 5;

    private static final Pattern TEMPORARY =
            Pattern.compile("(?i)(^|[^a-z])(tmp|temp|scratch|staging|stage)([^a-z]|$)");

    final Namespace namespace;
    final Holding holding;
    final Point before;
    final long noticedMillis;

    /** Whether it was filled so lately that its documents can probably be loaded again. */
    final boolean young;

    /** Whether it is young, and was neither named nor used as an application's own collection is. */
    final boolean scratch;

    Sign sign;

    /** When it began: for a drop exactly, and else a moment at which all was still there. */
    long startMillis;

    double left;
    long searchedMillis;
    Standing.Use use = Standing.Use.NONE;

    /** Zero until it is proved. */
    long provedMillis;

    @Nullable
    Removals logged;

    @Nullable
    Burst deletes;

    /** What first showed it. */
    enum Sign {
        /** Its count fell. */
        EMPTIED,
        /** A feed showed the drop. */
        DROPPED,
        /** It left the catalog, as it also does when it is renamed. */
        UNLISTED
    }

    Loss(Namespace namespace, Holding holding, Sign sign, long nowMillis, double youngSeconds) {
        this.namespace = namespace;
        this.holding = holding;
        this.sign = sign;
        before = sign == Sign.EMPTIED ? holding.before : holding.count;
        startMillis = before.atMillis();
        noticedMillis = nowMillis;
        young = holding.standing.filledMillis != 0 && nowMillis - holding.standing.filledMillis < 1000 * youngSeconds;
        scratch = young
                && (!holding.standing.isInSteadyUse(startMillis)
                        || TEMPORARY.matcher(namespace.collection()).find());
    }

    double documents() {
        return Math.max(0, before.value() - left);
    }

    /** The log is searched from before the last full count, since a reply takes time to arrive. */
    Removals.Find search() {
        return new Removals.Find(namespace, before.atMillis() - 1000);
    }

    /** Takes the deletes that the feed has shown, if they are the ones behind the fall. */
    void deletedBy(Burst burst) {
        if (sign == Sign.EMPTIED
                && burst.lastMillis() >= before.atMillis() - 1000
                && burst.documents() >= documents() / 2) {
            deletes = burst;
            startMillis = burst.startMillis();
        }
    }

    /** Whether {@link #startMillis} is within a second or two of its beginning. */
    boolean isTimed() {
        return sign == Sign.DROPPED || deletes != null;
    }

    boolean isLogged(Removals.Means means) {
        return logged != null && logged.has(means);
    }

    boolean isLogComplete() {
        return logged != null && logged.complete();
    }

    /** Whether the documents went by deletes, so that a drop afterwards took next to nothing. */
    boolean wasDeleted() {
        return sign == Sign.EMPTIED && holding.deleted >= before.value() / 2;
    }

    boolean wasExpiry() {
        return logged != null && logged.documents(Removals.Means.EXPIRY, 0) >= documents() / 2;
    }

    /** Whether the log, or an operation that was caught running for much of the time, shows one large delete. */
    boolean wasOneDelete() {
        Burst burst = deletes;
        return (logged != null && logged.documents(DELETE, documents() / fewOperations()) >= documents() / 2)
                || (burst != null
                        && burst.caught()
                                .filter(caught -> caught.operation().seconds() >= burst.seconds() / 3)
                                .isPresent());
    }

    boolean tookFewOperations() {
        return holding.operations <= fewOperations();
    }

    private double fewOperations() {
        return FEW_OPERATIONS * Math.max(1, holding.shards.size());
    }

    String operation() {
        return sign == Sign.EMPTIED ? "deleteMany" : isLogged(DROP_DATABASE) ? "dropDatabase" : "drop";
    }

    /** Empty if it is not known. */
    String appName() {
        Optional<Removals> log = Optional.ofNullable(logged);
        if (sign != Sign.EMPTIED) {
            return log.flatMap(all -> all.appName(DROP_DATABASE).or(() -> all.appName(DROP)))
                    .orElse("");
        }
        return log.filter(all -> all.documents(DELETE, documents() / fewOperations()) > 0)
                .flatMap(all -> all.appName(DELETE))
                .or(() -> Optional.ofNullable(deletes)
                        .flatMap(Burst::caught)
                        .map(caught -> caught.operation().appName()))
                .orElse("");
    }
}
