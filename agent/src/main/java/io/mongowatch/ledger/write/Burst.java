package io.mongowatch.ledger.write;

import io.mongowatch.model.Point;
import io.mongowatch.model.write.WriteGroup;
import io.mongowatch.model.write.Writer;
import io.mongowatch.signal.Trend;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A run well above the usual rate, which is left out of its count. It starts a second or two before its first write.
 */
public final class Burst extends Run {
    private static final int CHARTED_SECONDS = 300;
    public static final int SIZE_BYTES = Trend.sizeBytes(CHARTED_SECONDS) + WriteGroup.MAX_PATHS * 256;

    /** Its first writes name its fields. Later ones would add those of the traffic beside it. */
    private static final double NAMING_WRITES = 5000;

    private static final long OUTLIVED_MILLIS = 10_000;

    final Set<String> shards = new HashSet<>();
    final Trend rates = new Trend(CHARTED_SECONDS);
    State state = State.GOING_ON;
    Listed listed = Listed.NEVER;

    private final Set<String> fields = new TreeSet<>();
    private final double earlier;
    private @Nullable CaughtWrite caught;
    private long caughtOverMillis = Long.MAX_VALUE;
    private Writer writer = Writer.UNKNOWN;
    private boolean crowdedOut;
    private boolean estimated;
    private double writes;
    private double oplogBytes;
    private long newestMillis;

    /** How far a burst has come. */
    public enum State {
        GOING_ON,
        ENDED,
        /**
         * It lasted, and became the usual rate, before any list of operations could rule out a multi-document write.
         */
        ABANDONED
    }

    /** How many of the running multi-document writes the latest list of operations held. */
    enum Listed {
        NEVER,
        SOME,
        ALL
    }

    /** @param earlier the writes between its start and the first that is added */
    Burst(Place place, long startMillis, double earlier, double usualPerSecond) {
        super(place, startMillis, usualPerSecond);
        this.earlier = earlier;
    }

    void add(WriteGroup group, String shard) {
        if (writes < NAMING_WRITES || fields.isEmpty()) {
            group.paths().stream().limit(WriteGroup.MAX_PATHS - fields.size()).forEach(fields::add);
        }
        writes += group.count();
        oplogBytes += group.oplogBytes();
        newestMillis = Math.max(newestMillis, group.lastMillis());
        estimated |= group.isEstimated();
        writer = group.writer();
        shards.add(shard);
    }

    /** Notes a list of operations. Unless that was crowded, its write is taken to be over until it is caught again. */
    void listed(long atMillis, boolean crowded) {
        listed = crowded ? Listed.SOME : Listed.ALL;
        crowdedOut |= crowded;
        if (!crowded && isOperationRunning()) {
            caughtOverMillis = atMillis;
        }
    }

    void explainBy(CaughtWrite running) {
        caught = running;
        caughtOverMillis = Long.MAX_VALUE;
    }

    /** The multi-document write that was caught running with it. */
    public Optional<CaughtWrite> caught() {
        return outlivedItsOperation() ? Optional.empty() : Optional.ofNullable(caught);
    }

    public boolean isOperationRunning() {
        return wasOperationRunningAt(Long.MAX_VALUE);
    }

    /** Whether its operation is still running, and had begun by this time. */
    public boolean hasRunSince(long millis) {
        return caught != null && isOperationRunning() && caught.beganMillis() <= millis;
    }

    boolean wasOperationRunningAt(long millis) {
        return caught != null && millis <= caughtOverMillis;
    }

    /** If the writes go on long after the operation, it only happened to run beside them. */
    public boolean outlivedItsOperation() {
        return lastMillis - OUTLIVED_MILLIS > caughtOverMillis;
    }

    /** Whether a list of operations was too full of multi-document writes to rule out one behind this burst. */
    public boolean wasCrowdedOut() {
        return crowdedOut;
    }

    public State state() {
        return state;
    }

    public boolean hasEnded() {
        return state == State.ENDED;
    }

    @Override
    public double documents() {
        return Math.max(0, Math.rint(earlier + writes - usualPerSecond * (newestMillis - startMillis) / 1000));
    }

    @Override
    public double seconds() {
        return Math.max(1, (lastMillis - startMillis) / 1000.0 - 1);
    }

    public double oplogBytes() {
        return Math.rint(oplogBytes / writes * documents());
    }

    public boolean isEstimated() {
        return estimated;
    }

    /** What the feed says of its latest write. */
    public Writer writer() {
        return writer;
    }

    public List<String> fields() {
        return List.copyOf(fields);
    }

    /** The documents changed in each second. */
    public List<Point> rates() {
        return rates.points();
    }

    public boolean spansShards() {
        return shards.size() > 1;
    }

    /** The shard, if it ran on just one. */
    public String shard() {
        return shards.size() == 1 ? shards.iterator().next() : "";
    }
}
