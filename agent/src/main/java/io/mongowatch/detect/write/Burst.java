package io.mongowatch.detect.write;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Scoped;
import io.mongowatch.model.Subject;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.Write;
import io.mongowatch.signal.Trend;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A run of updates to one field, or of deletes, well above the usual rate. The usual rate is left out of its count. */
final class Burst implements Scoped {
    private static final int MAX_FIELDS = 8;
    private static final int CHARTED_SECONDS = 300;
    private static final long OUTLIVED_MILLIS = 10_000;

    final Place place;
    final long startMillis;
    final Set<String> shards = new HashSet<>();
    final Set<String> fields = new TreeSet<>();
    final Trend rates = new Trend(CHARTED_SECONDS);
    final double usualPerSecond;
    long hotMillis;
    boolean estimated;
    boolean ended;

    /** Whether its writes came from the oplog, which leaves single writes out of a storm. */
    boolean fromOplog;

    /** Whether a list of operations was too full of multi-document writes to rule this one's out. */
    boolean crowdedOut;
    /** What the latest list of operations during the burst could show. */
    Listed listed = Listed.NEVER;

    /** Whether it was taken for the new usual rate, although no list of operations had ruled out a multi-document write. */
    boolean abandoned;

    /** Whether {@link DataLoss} has reported what it deleted. */
    boolean leftToLoss;

    /** The multi-document write caught running during the burst. */
    Operations.@Nullable Operation operation;

    long operationBeganMillis;

    /** When that write was first seen to be over; empty while it runs. */
    private OptionalLong operationOverMillis = OptionalLong.empty();

    private final double earlier;
    private double writes;
    private double oplogBytes;
    private long lastMillis;
    private @Nullable String lastShard;

    /** How many of the running multi-document writes a list held. */
    enum Listed {
        NEVER,
        SOME,
        ALL
    }

    /** The root is the first segment of the first updated path, and empty for deletes and replacements. */
    record Place(@Override Namespace subject, boolean delete, String root) implements Scoped {
        String verb() {
            return delete ? "deleteMany" : "updateMany";
        }

        /** Whether a write to these top-level fields, or to unknown ones, can change this place. */
        boolean isReachedBy(boolean deletes, List<String> fields) {
            return delete == deletes && (fields.isEmpty() || fields.contains(root));
        }

        boolean isReachedBy(Operations.Operation op) {
            return op.multi()
                    && subject.equals(op.namespace())
                    && isReachedBy(op.op().equals("remove"), op.fields());
        }
    }

    /** Starts at the beginning of a second, with the writes seen since then. */
    Burst(Place place, long startMillis, double earlier, double usualPerSecond) {
        this.place = place;
        this.startMillis = startMillis;
        this.earlier = earlier;
        this.usualPerSecond = usualPerSecond;
    }

    @Override
    public Subject subject() {
        return place.subject();
    }

    /** The memory that it can come to take. */
    int sizeBytes() {
        return Trend.sizeBytes(CHARTED_SECONDS) + MAX_FIELDS * 256;
    }

    void add(Write write, String shard) {
        writes += write.weight();
        oplogBytes += (double) write.oplogBytes();
        lastMillis = Math.max(lastMillis, write.atMillis());
        estimated |= write.weight() > 1;
        fromOplog = write.writer().isFromOplog();
        if (!shard.equals(lastShard)) {
            shards.add(shard);
            lastShard = shard;
        }
        if (!write.paths().isEmpty() && (writes < 5000 || fields.isEmpty())) {
            fields.addAll(write.paths().subList(0, Math.min(write.paths().size(), MAX_FIELDS - fields.size())));
        }
    }

    void caught(Operations.Operation running, long beganMillis) {
        operation = running;
        operationBeganMillis = beganMillis;
        operationOverMillis = OptionalLong.empty();
    }

    /** Takes the operation to be over, unless it is caught again. */
    void missed(long atMillis) {
        listed = Listed.ALL;
        if (isOperationRunning()) {
            operationOverMillis = OptionalLong.of(atMillis);
        }
    }

    /** Notes a list of operations from which its own may have been cut. */
    void crowded() {
        crowdedOut = true;
        listed = Listed.SOME;
    }

    boolean isOperationRunning() {
        return operation != null && operationOverMillis.isEmpty();
    }

    boolean wasOperationRunningAt(long millis) {
        return operation != null && millis <= operationOverMillis.orElse(Long.MAX_VALUE);
    }

    /** If the writes go on long after the operation, it only happened to run beside them. */
    boolean outlivedItsOperation() {
        return operationOverMillis.isPresent() && hotMillis - OUTLIVED_MILLIS > operationOverMillis.getAsLong();
    }

    double documents() {
        return Math.max(0, Math.rint(earlier + writes - usualPerSecond * (lastMillis - startMillis) / 1000));
    }

    double seconds() {
        return Math.max(1, (hotMillis - startMillis) / 1000.0 - 1);
    }

    double oplogBytes() {
        return Math.rint(oplogBytes / writes * documents());
    }

    /** The shard, if it ran on just one. */
    String shard() {
        return shards.size() == 1 ? shards.iterator().next() : "";
    }
}
