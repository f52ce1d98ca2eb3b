package io.mongowatch.lookback;

import static io.mongowatch.model.Unit.KIB;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.EstimatedGrowth;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.Write;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/** The documents that the writes of the past have added most to, within a limit in bytes. */
final class GrowingDocuments {

    /** A top-level value or a whole document that is smaller than this shows no growth worth following. */
    private static final int IGNORED_BYTES = 2048;

    private static final double MIN_GROWN_BYTES = 8.0 * KIB;

    private static final long RECENT_MILLIS = 3_600_000;

    private final Predicate<Namespace> covers;
    private final MemoryBudget memory;
    private final long untilMillis;
    private final Map<DocumentId, GrowthEstimate> documents = new HashMap<>();
    private long bytes;

    GrowingDocuments(Predicate<Namespace> covers, MemoryBudget memory, long untilMillis) {
        this.memory = memory;
        this.covers = covers;
        this.untilMillis = untilMillis;
    }

    void take(List<Write> writes, String shard) {
        for (Write write : writes) {
            if (write.op() == Write.Op.DELETE && !documents.isEmpty()) {
                forget(new DocumentId(write.namespace(), write.key()));
            } else if (mayGrow(write) && write.hasKey() && covers.test(write.namespace())) {
                follow(write, shard);
            }
        }
    }

    private static boolean mayGrow(Write write) {
        return switch (write.op()) {
            case UPDATE ->
                write.largestBytes() >= IGNORED_BYTES || write.largestPath().indexOf('.') >= 0;
            case REPLACE -> write.bytes() >= IGNORED_BYTES;
            case INSERT, DELETE -> false;
        };
    }

    private void follow(Write write, String shard) {
        DocumentId id = new DocumentId(write.namespace(), write.key());
        GrowthEstimate estimate = documents.get(id);
        if (estimate == null) {
            estimate = new GrowthEstimate(shard, write.atMillis());
            documents.put(id, estimate);
            bytes += id.sizeBytes();
        } else {
            bytes -= estimate.sizeBytes();
        }
        estimate.take(write, untilMillis);
        bytes += estimate.sizeBytes();
        if (bytes > memory.bytes(MemoryBudget.Share.DOCUMENTS)) {
            makeRoom(write.atMillis());
        }
    }

    /**
     * Keeps the quarter that has grown most and the quarter that grows fastest, so that neither old nor young growth
     * crowds out the other.
     */
    private void makeRoom(long nowMillis) {
        Set<DocumentId> kept = new HashSet<>(best(estimate -> estimate.grownBytes, documents.size() / 4));
        kept.addAll(best(
                estimate -> estimate.grownBytes / Math.max(60_000, nowMillis - estimate.firstMillis),
                documents.size() / 4));
        documents.keySet().stream().filter(id -> !kept.contains(id)).toList().forEach(id -> {
            forget(id);
            memory.noteDropped(MemoryBudget.Share.DOCUMENTS);
        });
    }

    private List<DocumentId> best(ToDoubleFunction<GrowthEstimate> merit, int count) {
        return documents.entrySet().stream()
                .sorted(Comparator.comparingDouble(entry -> -merit.applyAsDouble(entry.getValue())))
                .limit(count)
                .map(Map.Entry::getKey)
                .toList();
    }

    private void forget(DocumentId id) {
        GrowthEstimate gone = documents.remove(id);
        bytes -= gone == null ? 0 : id.sizeBytes() + gone.sizeBytes();
    }

    void dropped(Namespace namespace) {
        documents.keySet().stream()
                .filter(id -> id.namespace().equals(namespace))
                .toList()
                .forEach(this::forget);
    }

    /** Those that are worth measuring, most grown first. */
    List<DocumentId> suspects() {
        return best(estimate -> estimate.grownBytes, documents.size()).stream()
                .filter(id -> requireNonNull(documents.get(id)).grownBytes >= MIN_GROWN_BYTES)
                .toList();
    }

    /** Whether a suspect has grown so lately that the server's cache is likely to hold it. */
    boolean isRecent(DocumentId id) {
        return untilMillis - requireNonNull(documents.get(id)).lastMillis < RECENT_MILLIS;
    }

    /** A suspect's earlier sizes, estimated from its present one. */
    Optional<EstimatedGrowth> pastOf(DocumentId id, double presentBytes) {
        GrowthEstimate estimate = requireNonNull(documents.get(id));
        return Optional.of(estimate.sizes(presentBytes))
                .filter(sizes -> !sizes.isEmpty())
                .map(sizes -> new EstimatedGrowth(
                        new TrackedDocument(id.namespace(), id.key(), estimate.shard, estimate.field(), sizes, 0)));
    }
}
