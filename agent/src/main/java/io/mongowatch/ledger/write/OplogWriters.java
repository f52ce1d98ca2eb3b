package io.mongowatch.ledger.write;

import io.mongowatch.ledger.Ledger;
import io.mongowatch.ledger.LedgerHost;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.model.FadingSum;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Scoped;
import io.mongowatch.model.collection.MapCollection;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.model.write.WriteGroup;
import io.mongowatch.signal.SubjectMap;
import java.util.Comparator;
import java.util.List;

/** The oplog that each collection and top-level field makes on each shard, with old writes fading. */
public final class OplogWriters implements Ledger {
    public static final LedgerSpec<OplogWriters> SPEC = new LedgerSpec<>(OplogWriters.class, OplogWriters::new);

    private static final double NEGLIGIBLE_BYTES_PER_SECOND = 1;

    private final LedgerHost host;
    private final SubjectMap<Source, Sums> sums;
    private long firstMillis;

    /** How long a write takes to fade. */
    public enum Fade {
        MINUTE(60_000),
        QUARTER_HOUR(900_000);

        private final double millis;

        Fade(double millis) {
            this.millis = millis;
        }
    }

    /**
     * Where oplog comes from.
     *
     * @param shard empty for a merged stream
     * @param root as it may be said; empty for whole documents and deletes
     */
    public record Source(@Override Namespace subject, String shard, String root) implements Scoped {}

    /** One source's oplog a second. */
    public record Rate(Source source, double bytesPerSecond) {}

    private record Sums(FadingSum minute, FadingSum quarterHour) {
        Sums() {
            this(new FadingSum(Fade.MINUTE.millis), new FadingSum(Fade.QUARTER_HOUR.millis));
        }

        FadingSum of(Fade fade) {
            return fade == Fade.MINUTE ? minute : quarterHour;
        }
    }

    private OplogWriters(LedgerHost host) {
        this.host = host;
        sums = host.memory().cache(each -> 224);
    }

    @Override
    public void observe(Observation observation) {
        if (observation instanceof WriteBatch batch) {
            firstMillis = firstMillis > 0 ? firstMillis : batch.fromMillis();
            for (WriteGroup group : batch.summary().groups()) {
                Sums own = sums.touch(source(group.namespace(), batch.shard(), group.mainRoot()), Sums::new);
                own.minute().add(group.lastMillis(), group.oplogBytes());
                own.quarterHour().add(group.lastMillis(), group.oplogBytes());
            }
        } else if (observation instanceof MapCollection map) {
            hideKeysOf(map.subject());
        }
    }

    private Source source(Namespace namespace, String shard, String root) {
        return new Source(namespace, shard, FieldPaths.sayable(host.inventory(), namespace, root));
    }

    /** A collection may turn out to hold maps after its writes were summed under their keys. */
    private void hideKeysOf(Namespace namespace) {
        sums.entries().forEach((source, own) -> {
            if (source.subject().equals(namespace)) {
                sums.remove(source);
                Sums hidden = sums.touch(source(namespace, source.shard(), source.root()), Sums::new);
                for (Fade fade : Fade.values()) {
                    hidden.of(fade).add(own.of(fade).lastMillis(), own.of(fade).atLastAddition());
                }
            }
        });
    }

    @Override
    public void nextRound() {
        long streamed = host.inventory().streams().throughMillis();
        sums.removeIf((source, own) -> hasFaded(own, Fade.QUARTER_HOUR, streamed));
    }

    private boolean hasFaded(Sums own, Fade fade, long endMillis) {
        return endMillis - own.of(fade).lastMillis() > fade.millis
                && bytesPerSecond(own, fade, endMillis) < NEGLIGIBLE_BYTES_PER_SECOND;
    }

    /** Until it has watched for as long as writes take to fade, a sum covers less time. */
    private double bytesPerSecond(Sums own, Fade fade, long endMillis) {
        double seconds = -fade.millis * Math.expm1((firstMillis - endMillis) / fade.millis) / 1000;
        return own.of(fade).at(endMillis) / Math.max(1, seconds);
    }

    /** The rates up to the time that the streams have reached, fastest first. */
    public List<Rate> rates(Fade fade) {
        long streamed = host.inventory().streams().throughMillis();
        return sums.entries().entrySet().stream()
                .filter(entry -> !hasFaded(entry.getValue(), fade, streamed))
                .map(entry -> new Rate(entry.getKey(), bytesPerSecond(entry.getValue(), fade, streamed)))
                .sorted(Comparator.comparingDouble(Rate::bytesPerSecond).reversed())
                .toList();
    }
}
