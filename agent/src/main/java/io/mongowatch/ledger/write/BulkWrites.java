package io.mongowatch.ledger.write;

import static io.mongowatch.model.Unit.COUNT;

import io.mongowatch.ledger.Ledger;
import io.mongowatch.ledger.LedgerHost;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.model.write.WriteGroup;
import io.mongowatch.signal.RateWindow;
import io.mongowatch.signal.SubjectMap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Follows the runs of updates and deletes in every collection, on three scales of time: a {@link Burst} within
 * seconds, an {@link UpdateSum} over five minutes, and a {@link LongRun} for as long as it keeps its pace.
 */
public final class BulkWrites implements Ledger {
    public static final LedgerSpec<BulkWrites> SPEC = new LedgerSpec<>(BulkWrites.class, BulkWrites::new);

    /** Long runs are followed only where the settings of this detector ask for them. */
    public static final String LONG_RUN_JUDGE = "mass_change";

    public static final Threshold LONG_RUN_DOCUMENTS =
            new Threshold("min_documents", COUNT, 20_000, "Fewer changed documents are not reported.");

    /** How far back inserts are counted. */
    public static final int LONG_RUN_SECONDS = 1800;

    /** A burst that lasts this long with no multi-document write behind it is the new usual rate. */
    private static final long PATIENCE_MILLIS = 20_000;

    /** In a replay nothing shows when an operation ended, so it takes far longer. */
    private static final long PAST_PATIENCE_MILLIS = 1_800_000;

    /** Sampling keeps or drops a whole batch of inserts, so its count of an import can be far too low. */
    private static final double SAMPLED_INSERTS_MARGIN = 2;

    private final LedgerHost host;
    private final ServerCounts counts;
    private final SubjectMap<Place, Flow> flows;

    /** The flows of the writes that the oplog shows to have changed one document each. */
    private final SubjectMap<Place, Flow> singleFlows;

    private final SubjectMap<Place, LongRun> longRuns;
    private final SubjectMap<Namespace, UpdateSum> updateSums;
    private final SubjectMap<Namespace, RateWindow> inserts;
    private final Map<String, Long> throughMillis = new BoundedMap<>(1000);
    private List<Burst> bursts = List.of();
    private List<Burst> loops = List.of();

    BulkWrites(LedgerHost host) {
        this.host = host;
        counts = new ServerCounts(host);
        flows = host.memory().windows(Flow::sizeBytes);
        singleFlows = host.memory().cache(Flow::sizeBytes);
        longRuns = host.memory().map(LongRun::sizeBytes);
        // The busiest collections stay in these, and only they can reach a threshold.
        updateSums = host.memory().cache(sum -> UpdateSum.SIZE_BYTES);
        inserts = host.memory().cache(window -> RateWindow.BYTES);
    }

    @Override
    public void observe(Observation observation) {
        counts.observe(observation);
        if (observation instanceof WriteBatch batch) {
            batch.summary().groups().forEach(group -> add(group, batch.shard()));
            throughMillis.put(batch.shard(), batch.throughMillis());
        } else if (observation instanceof Operations operations) {
            explainBursts(operations);
        } else if (observation instanceof CollectionWork done) {
            updateSums
                    .find(done.namespace())
                    .ifPresent(sum -> done.fromMillis().ifPresent(from -> sum.add(done, from)));
        }
    }

    private void add(WriteGroup group, String shard) {
        Namespace namespace = group.namespace();
        if (group.op() == Write.Op.INSERT) {
            inserts.touch(namespace, () -> new RateWindow(LONG_RUN_SECONDS / 60))
                    .add(group.lastMillis(), group.count() * (group.isEstimated() ? SAMPLED_INSERTS_MARGIN : 1));
            return;
        }
        boolean single = group.writer().isSingle();
        Place place = new Place(namespace, group.op() == Write.Op.DELETE, group.firstRoot());
        (single ? singleFlows : flows).touch(place, () -> new Flow(place)).add(group, shard);
        if (host.isPast()) {
            return;
        }
        if (group.op() == Write.Op.UPDATE && !single) {
            updateSums.touch(namespace, UpdateSum::new).add(group);
        }
        if (isWorthALongRun(namespace)) {
            Place main = new Place(namespace, place.delete(), group.mainRoot());
            LongRun run = longRuns.find(main).orElseGet(() -> new LongRun(main, group.firstMillis(), 0));
            run.add(group);
            longRuns.put(main, run);
        }
    }

    /** A collection that is being emptied gets small, and must still be followed then. */
    private boolean isWorthALongRun(Namespace namespace) {
        double least = host.tuning().threshold(LONG_RUN_JUDGE, LONG_RUN_DOCUMENTS, namespace);
        boolean small = counts.statsOf(namespace)
                .filter(stats -> stats.documents() < least)
                .isPresent();
        return host.tuning().enabled(LONG_RUN_JUDGE, namespace)
                && !namespace.isEncryptionState()
                && (!small || longRuns.get(Place.deletesOf(namespace)) != null);
    }

    /**
     * Gives each running multi-document write the largest burst that it can explain. One that no other write on its
     * shard explains comes first, so that writes which run side by side each get their own.
     */
    private void explainBursts(Operations operations) {
        long atMillis = operations.atMillis();
        // Multi-document writes are listed first, so one is missing for sure unless they fill the list.
        boolean crowded = operations.cut()
                && operations.running().stream()
                        .allMatch(op -> op.multi() || op.op().equals("transaction"));
        Stream.concat(flows.values().stream(), singleFlows.values().stream())
                .forEach(flow -> flow.listed(atMillis, crowded));
        List<Operations.Operation> running = operations.running().stream()
                .filter(op -> op.multi() && op.seconds() >= 0.3)
                .sorted(Comparator.comparing(op -> op.fields().isEmpty()))
                .toList();
        Set<Namespace> written =
                running.stream().map(Operations.Operation::namespace).collect(Collectors.toSet());
        List<Flow> candidates = flows.values().stream()
                .filter(flow -> written.contains(flow.place.subject()))
                .toList();
        Map<String, Set<Flow>> explainedByShard = new HashMap<>();
        for (Operations.Operation op : running) {
            CaughtWrite caught = new CaughtWrite(op, atMillis - (long) (op.seconds() * 1000));
            Set<Flow> explained = explainedByShard.computeIfAbsent(op.shard(), unused -> new HashSet<>());
            candidates.stream()
                    .filter(flow -> flow.place.isReachedBy(op) && flow.canBeExplainedBy(caught, atMillis))
                    .max(Comparator.<Flow, Boolean>comparing(flow -> !explained.contains(flow))
                            .thenComparingDouble(flow -> flow.documentsSince(caught, atMillis)))
                    .filter(explained::add)
                    .ifPresent(flow -> flow.explainBy(caught));
        }
    }

    @Override
    public void nextRound() {
        long newest = throughMillis.values().stream().reduce(0L, Math::max);
        bursts = advance(flows, newest);
        loops = advance(singleFlows, newest);
        updateSums.removeIf((namespace, sum) -> sum.isIdle(newest));
        inserts.removeIf((namespace, window) -> window.isIdle(newest));
        longRuns.values().forEach(run -> counts.statsOf(run.subject()).ifPresent(run::counted));
    }

    private List<Burst> advance(SubjectMap<Place, Flow> some, long newestMillis) {
        some.removeIf((place, flow) -> flow.isIdle(newestMillis));
        List<Burst> open = new ArrayList<>();
        for (Flow flow : some.values()) {
            Burst burst = flow.burst;
            if (burst != null) {
                long through = burst.shards.stream()
                        .mapToLong(shard -> throughMillis.getOrDefault(shard, 0L))
                        .min()
                        .orElse(0);
                if (flow.advance(burst, through, host.isPast() ? PAST_PATIENCE_MILLIS : PATIENCE_MILLIS)) {
                    open.add(burst);
                }
                some.put(flow.place, flow);
            }
        }
        return open;
    }

    /** The bursts that may be multi-document writes: those going on, and those that stopped in this round. */
    public List<Burst> bursts() {
        return bursts;
    }

    /** The same for bursts that the oplog shows to be loops of single writes. */
    public List<Burst> loops() {
        return loops;
    }

    public ServerCounts counts() {
        return counts;
    }

    public Map<Namespace, UpdateSum> updateSums() {
        return updateSums.entries();
    }

    /** Leaves the updates that have been summed so far to the storm that made them. */
    public void restartSum(Namespace namespace) {
        updateSums.remove(namespace);
    }

    public List<LongRun> longRuns() {
        return longRuns.values();
    }

    public boolean follows(LongRun run) {
        return run.equals(longRuns.get(run.place()));
    }

    /** Takes a run's pace for the usual one at its place, and begins another. */
    public void takeForUsual(LongRun run) {
        longRuns.put(run.place(), new LongRun(run.place(), run.lastMillis, run.perSecond()));
    }

    public void forget(LongRun run) {
        longRuns.remove(run.place());
    }

    /** The most that can have been inserted in the half hour up to a time. */
    public double inserted(Namespace namespace, long millis) {
        return inserts.find(namespace)
                .map(window -> window.sum(millis + 60_000, LONG_RUN_SECONDS))
                .orElse(0.0);
    }
}
