package io.mongowatch.parse.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.Writer;
import io.mongowatch.parse.BsonKey;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Makes a {@link Write} of an insert, update or delete. It copies keys and paths, and takes only the size of each
 * value. One serves a whole reply.
 */
final class WriteParser {
    /** A write, its key and its event, without the key's bytes. */
    private static final int WRITE_BYTES = 140;

    private final Predicate<Namespace> watches;
    private final Predicate<Namespace> isTimeSeries;
    private final UpdateDelta diff = new UpdateDelta();
    private final Map<String, Target> targets = new HashMap<>();
    private @Nullable Target last;
    private long madeBytes;

    /** A collection that an entry names, and where in the reply it was first named. */
    private record Target(Namespace namespace, boolean watched, boolean buckets, int name, int nameEnd) {}

    /** From 9.0 the buckets of a time series are written under its own name. */
    WriteParser(Predicate<Namespace> watches, Predicate<Namespace> isTimeSeries) {
        this.watches = watches;
        this.isTimeSeries = isTimeSeries;
    }

    /** The memory that the writes made so far take. */
    long madeBytes() {
        return madeBytes + diff.madeBytes;
    }

    Namespace namespaceOf(OplogEntry entry) {
        return target(entry).namespace();
    }

    /** Whether it is the work of a user on a watched collection, and not a migration's or the server's own. */
    boolean isWatched(OplogEntry entry) {
        return !entry.fromMigration && target(entry).watched();
    }

    Write parse(OplogEntry entry, long atMillis, Writer writer) {
        Target target = target(entry);
        BsonFields.require(entry.objectEnd > 0 && (entry.op == 'i' || entry.op == 'u' || entry.op == 'd'));
        if (target.buckets() || entry.ofTimeSeries) {
            // A bucket is no document of the user's, and the server's rewrites of it are inserts of measurements.
            return whole(
                    entry, atMillis, writer, entry.op == 'd' ? Write.Op.DELETE : Write.Op.INSERT, BsonKey.WITHHELD, 0);
        }
        int objectBytes = entry.objectEnd - entry.object;
        if (entry.op == 'd') {
            return whole(entry, atMillis, writer, Write.Op.DELETE, key(entry.bytes, entry.object, entry.objectEnd), 0);
        }
        if (entry.op == 'i') {
            Key key = entry.keyEnd > 0 ? key(entry.bytes, entry.key, entry.keyEnd) : idOf(entry.object());
            return whole(entry, atMillis, writer, Write.Op.INSERT, key, objectBytes);
        }
        Key key = key(entry.bytes, entry.key, entry.keyEnd);
        BsonFields update = entry.object();
        if (!(update.next() && update.is("$v"))) {
            BsonFields.require(entry.object().seek("_id"));
            return whole(entry, atMillis, writer, Write.Op.REPLACE, key, objectBytes);
        }
        BsonFields.require(update.number() == 2 && update.next() && update.is("diff"));
        diff.read(update.document());
        madeBytes += WRITE_BYTES + key.sizeBytes();
        return new Write(
                atMillis,
                target.namespace(),
                Write.Op.UPDATE,
                key,
                1,
                diff.totalBytes,
                diff.paths,
                diff.largestPath,
                diff.largestBytes,
                writer,
                entry.sizeBytes);
    }

    private Write whole(OplogEntry entry, long atMillis, Writer writer, Write.Op op, Key key, int bytes) {
        madeBytes += WRITE_BYTES + key.sizeBytes();
        return new Write(
                atMillis,
                requireNonNull(last).namespace(),
                op,
                key,
                1,
                bytes,
                List.of(),
                "",
                0,
                writer,
                entry.sizeBytes);
    }

    private static Key key(byte[] bytes, int start, int end) {
        BsonFields.require(end - start >= 5 && bytes[end - 1] == 0);
        return end - start > Key.MAX_BYTES ? BsonKey.WITHHELD : new BsonKey(Arrays.copyOfRange(bytes, start, end));
    }

    /** An insert by the {@code applyOps} command carries no key beside its document. */
    private static Key idOf(BsonFields document) {
        if (!document.seek("_id")) {
            return BsonKey.WITHHELD;
        }
        int fieldBytes = document.valueEnd - document.name + 1;
        return fieldBytes + 5 > Key.MAX_BYTES
                ? BsonKey.WITHHELD
                : new BsonKey(ByteBuffer.allocate(fieldBytes + 5)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putInt(fieldBytes + 5)
                        .put(document.bytes, document.name - 1, fieldBytes)
                        .array());
    }

    private Target target(OplogEntry entry) {
        Target known = last;
        if (known == null
                || !Arrays.equals(
                        entry.bytes, entry.namespace, entry.namespaceEnd, entry.bytes, known.name(), known.nameEnd())) {
            int length = entry.namespaceEnd - entry.namespace;
            BsonFields.require(length > 0 && length < 4096);
            known = targets.computeIfAbsent(new String(entry.bytes, entry.namespace, length, UTF_8), name -> {
                Namespace namespace = Namespace.parse(name);
                madeBytes += 200 + 4L * length;
                return new Target(
                        namespace,
                        watches.test(namespace),
                        !namespace.toString().equals(name) || isTimeSeries.test(namespace),
                        entry.namespace,
                        entry.namespaceEnd);
            });
            last = known;
        }
        return known;
    }
}
