package io.mongowatch.ledger.document;

import static java.util.Objects.requireNonNullElse;

import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import io.mongowatch.model.Point;
import io.mongowatch.model.write.Write;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The sizes of one collection's inserts while they keep getting larger, as when each step stores a new copy of a
 * conversation. Sizes that merely vary set a new record too, but ever more rarely: the nth with a chance of one in n.
 * So a succession begins with seven records in the later half of the large inserts, or in the very first seven. Chance
 * does that about once in five thousand.
 */
public final class Succession {
    static final int SIZE_BYTES = FollowedDocument.SIZE_BYTES + Key.MAX_BYTES;

    private static final int RECORDS = 7;

    /** One huge document must not hide the growth beneath it for good. */
    private static final long RECORD_LASTS_MILLIS = Duration.ofHours(6).toMillis();

    /** Nothing shrinks to end the finding of a succession that has hit the limit. */
    private static final long FULL_LISTED_MILLIS = Duration.ofHours(1).toMillis();

    private final Deque<Largest> records = new ArrayDeque<>();
    private final SizeHistory sizes = new SizeHistory();
    private long inserts;
    private @Nullable DocumentId latest;
    private String shard = "";

    /** Null until the probe for it has answered. */
    private @Nullable String field;

    private record Largest(long insert, Point size) {}

    Succession() {}

    /** Empty until chance has been ruled out. */
    public SizeHistory sizes() {
        return sizes;
    }

    /** The largest insert so far. A restart forgets which that was. */
    public Optional<DocumentId> latest() {
        return Optional.ofNullable(latest);
    }

    public String shard() {
        return shard;
    }

    /** The largest field of an insert, or empty. */
    public String field() {
        return requireNonNullElse(field, "");
    }

    /** Takes an insert that is past the floor. */
    void inserted(Write write, String onShard) {
        inserts++;
        Point largest = largest();
        if (write.bytes() <= largest.value()) {
            return;
        }
        Point size = new Point(Math.max(write.atMillis(), largest.atMillis() + 1), write.bytes());
        latest = new DocumentId(write.namespace(), write.key());
        shard = onShard;
        records.add(new Largest(inserts, size));
        if (records.size() > RECORDS) {
            records.remove();
        }
        if (!sizes.isEmpty()) {
            sizes.add(size.atMillis(), size.value());
        } else if (records.size() == RECORDS
                && (inserts == RECORDS || records.getFirst().insert() * 2 > inserts)) {
            sizes.addAll(records.stream().map(Largest::size).toList());
        }
    }

    private Point largest() {
        return sizes.curve
                .last()
                .orElse(records.isEmpty() ? new Point(0, 0) : records.getLast().size());
    }

    /** Goes on from the sizes that were saved before a restart, with any larger inserts that have come since. */
    void recallSizes(List<Point> saved) {
        if (sizes.isEmpty()) {
            sizes.addAll(saved);
            records.removeIf(record -> record.size().value() <= sizes.size());
            sizes.addAll(records.stream().map(Largest::size).toList());
            latest = records.isEmpty() ? null : latest;
        }
    }

    /** Takes what a saved finding knows of the largest insert, unless a larger one has come since. */
    public void recallLatest(DocumentId id, String onShard, Optional<String> largestField) {
        if (latest == null) {
            latest = id;
            shard = onShard;
            field = largestField.orElse(null);
        }
    }

    /** The document whose fields are to be measured, if any. */
    Optional<DocumentId> lackingField() {
        return latest().filter(id -> field == null && !sizes.isEmpty());
    }

    void fieldsMeasured(Answer.FieldSizes answer) {
        field = answer.document().equals(latest) ? answer.largestField() : field;
    }

    boolean isOver(long knownMillis) {
        long idleMillis = knownMillis - largest().atMillis();
        return sizes.isEmpty()
                ? idleMillis > RECORD_LASTS_MILLIS
                : sizes.isAtRest(knownMillis) && idleMillis > FULL_LISTED_MILLIS;
    }
}
