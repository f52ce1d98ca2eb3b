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
import java.time.Duration;
import java.util.Comparator;
import java.util.List;

/** The oplog that each collection and top-level field makes on each shard, with old writes fading. */
public final class OplogWriters implements Ledger {
    public static final LedgerSpec<OplogWriters> MINUTE = fadingOver(Duration.ofMinutes(1));
    public static final LedgerSpec<OplogWriters> QUARTER_HOUR = fadingOver(Duration.ofMinutes(15));

    private static final double NEGLIGIBLE_BYTES_PER_SECOND = 1;

    private final LedgerHost host;
    private final double fadeMillis;
    private final SubjectMap<Source, FadingSum> sums;
    private long firstMillis;

    /**
     * Where oplog comes from.
     *
     * @param shard empty for a merged stream
     * @param root as it may be said; empty for whole documents and deletes
     */
    public record Source(@Override Namespace subject, String shard, String root) implements Scoped {}

    /** One source's oplog a second. */
    public record Rate(Source source, double bytesPerSecond) {}

    private OplogWriters(LedgerHost host, Duration fade) {
        this.host = host;
        fadeMillis = (double) fade.toMillis();
        sums = host.memory().cache(sum -> 160);
    }

    private static LedgerSpec<OplogWriters> fadingOver(Duration fade) {
        return new LedgerSpec<>(OplogWriters.class, host -> new OplogWriters(host, fade));
    }

    @Override
    public void observe(Observation observation) {
        if (observation instanceof WriteBatch batch) {
            firstMillis = firstMillis > 0 ? firstMillis : batch.fromMillis();
            for (WriteGroup group : batch.summary().groups()) {
                sumOf(group.namespace(), batch.shard(), group.mainRoot()).add(group.lastMillis(), group.oplogBytes());
            }
        } else if (observation instanceof MapCollection map) {
            hideKeysOf(map.subject());
        }
    }

    private FadingSum sumOf(Namespace namespace, String shard, String root) {
        Source source = new Source(namespace, shard, FieldPaths.sayable(host.inventory(), namespace, root));
        return sums.touch(source, () -> new FadingSum(fadeMillis));
    }

    /** A collection may turn out to hold maps after its writes were summed under their keys. */
    private void hideKeysOf(Namespace namespace) {
        sums.entries().forEach((source, sum) -> {
            if (source.subject().equals(namespace)) {
                sums.remove(source);
                sumOf(namespace, source.shard(), source.root()).add(sum.lastMillis(), sum.atLastAddition());
            }
        });
    }

    @Override
    public void nextRound() {
        long streamed = host.inventory().streams().throughMillis();
        sums.removeIf((source, sum) -> streamed - sum.lastMillis() > fadeMillis
                && bytesPerSecond(sum, streamed) < NEGLIGIBLE_BYTES_PER_SECOND);
    }

    /** Until it has watched for as long as writes take to fade, a sum covers less time. */
    private double bytesPerSecond(FadingSum sum, long endMillis) {
        double seconds = -fadeMillis * Math.expm1((firstMillis - endMillis) / fadeMillis) / 1000;
        return sum.at(endMillis) / Math.max(1, seconds);
    }

    /** The rates up to the time that the streams have reached, fastest first. */
    public List<Rate> rates() {
        long streamed = host.inventory().streams().throughMillis();
        return sums.entries().entrySet().stream()
                .map(entry -> new Rate(entry.getKey(), bytesPerSecond(entry.getValue(), streamed)))
                .sorted(Comparator.comparingDouble(Rate::bytesPerSecond).reversed())
                .toList();
    }
}
