package io.mongowatch.parse.write;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import org.bson.RawBsonDocument;

/** Turns one reply of an oplog cursor into steps. What it does not know it counts and skips. */
public final class OplogParser {

    /** The commands that change no document. */
    private static final Set<String> HARMLESS = Set.of(
            "create",
            "createIndexes",
            "startIndexBuild",
            "commitIndexBuild",
            "abortIndexBuild",
            "dropIndexes",
            "deleteIndexes",
            "collMod",
            "dropDatabase",
            "dbCheck",
            "createDatabaseMetadata",
            "dropDatabaseMetadata",
            "invalidateCollectionMetadata",
            "updateCollectionMetadata",
            "setAllowChunkOperations",
            "upgradeDowngradeViewlessTimeseries",
            "initReplicatedFastCount",
            "dropIdent",
            "setMultikeyMetadata",
            "modifyCollectionShardingIndexCatalog");

    private final WriteTimes times;
    private final Predicate<Namespace> watches;
    private final WriteParser writes;
    private final ResumePoint from;
    /** Stands for an event that has been delivered before, so that the position can count it off. */
    private final FeedEvent passed;

    private final long maxBytes;
    private final boolean committed;
    private final List<OplogStep> steps = new ArrayList<>();

    private List<FeedEvent> applied = new ArrayList<>();
    private Writer writer = Writer.SESSIONLESS;
    private long toPass;
    private long discardedBytes;
    private int unknown;
    private boolean cut;

    /**
     * @param from where the cursor was opened; the events already seen at that time become blanks
     * @param maxBytes the memory at which it stops
     * @param committed whether the entries are parts of a transaction that is known to have committed
     */
    public OplogParser(
            WriteTimes times,
            Predicate<Namespace> watches,
            Predicate<Namespace> isTimeSeries,
            ResumePoint from,
            long maxBytes,
            boolean committed) {
        this.times = times;
        this.watches = watches;
        this.from = from;
        this.maxBytes = maxBytes;
        this.committed = committed;
        writes = new WriteParser(watches, isTimeSeries);
        toPass = from.seen();
        passed = FeedEvent.blank(from.clusterTime());
    }

    /** Throws {@link UnknownForm} if the reply itself is not a batch of a cursor. */
    public OplogBatch parse(RawBsonDocument reply) {
        BsonFields cursor = BsonFields.cursorOf(reply);
        while (!cursor.isBatch()) {
            BsonFields.require(cursor.next());
        }
        BsonFields list = cursor.array();
        int entries = 0;
        OplogEntry last = null;
        while (!cut && list.next()) {
            entries++;
            try {
                OplogEntry entry = new OplogEntry(list);
                BsonFields.require(entry.clusterTime > 0);
                last = entry;
                cut = isFull();
                if (!cut) {
                    read(entry);
                }
            } catch (UnknownForm e) {
                unknown++;
            }
        }
        endRun();
        return new OplogBatch(
                steps,
                entries,
                last == null ? 0 : cut ? last.clusterTime : last.clusterTime + 1,
                last == null ? OptionalLong.empty() : OptionalLong.of(atMillis(last)),
                cut,
                unknown,
                Math.max(reply.getByteLength(), writes.madeBytes()));
    }

    private boolean isFull() {
        return writes.madeBytes() - discardedBytes > maxBytes;
    }

    private long atMillis(OplogEntry entry) {
        return times.atMillis(entry.wallMillis, entry.clusterTime);
    }

    private void read(OplogEntry entry) {
        BsonFields.require(entry.knownVersion);
        if (entry.op == 'n' || entry.fromMigration) {
            return;
        }
        if (entry.op == 'c') {
            readCommand(entry);
        } else if (writes.isWatched(entry)) {
            apply(entry, entry, writerOf(entry, Writer.Kind.RETRYABLE));
        }
    }

    private Writer writerOf(OplogEntry entry, Writer.Kind inSession) {
        if (!entry.inSession) {
            return Writer.SESSIONLESS;
        }
        if (writer.kind() != inSession || writer.login() != entry.login) {
            writer = new Writer(inSession, entry.login);
        }
        return writer;
    }

    private void apply(OplogEntry operation, OplogEntry entry, Writer by) {
        if (toPass > 0 && entry.clusterTime == from.clusterTime()) {
            // The position counts only operations of known form, so this one is parsed to see whether it is one.
            long before = writes.madeBytes();
            writes.parse(operation, 0, by);
            discardedBytes += writes.madeBytes() - before;
            toPass--;
            applied.add(passed);
        } else {
            applied.add(FeedEvent.of(entry.clusterTime, writes.parse(operation, atMillis(entry), by)));
        }
    }

    private void readCommand(OplogEntry entry) {
        BsonFields command = entry.object();
        BsonFields.require(command.next());
        if (command.is("applyOps")) {
            readOperations(entry, command.array());
        } else if (command.is("commitTransaction")) {
            BsonFields.require(entry.previous != 0);
            add(new OplogStep.Commit(entry.clusterTime, atMillis(entry), entry.previous));
        } else if (command.is("abortTransaction")) {
            add(new OplogStep.Abort(entry.previous));
        } else if (command.is("drop")) {
            Namespace dropped = Namespace.of(writes.namespaceOf(entry).database(), command.text());
            gone(FeedEvent.drop(entry.clusterTime, atMillis(entry), dropped));
        } else if (command.is("renameCollection")) {
            BsonFields target = entry.object();
            BsonFields.require(target.seek("to"));
            gone(FeedEvent.rename(
                    entry.clusterTime,
                    atMillis(entry),
                    Namespace.parse(command.text()),
                    Namespace.parse(target.text())));
        } else {
            requireHarmless(entry, command);
        }
    }

    private void requireHarmless(OplogEntry entry, BsonFields command) {
        Namespace namespace = writes.namespaceOf(entry);
        BsonFields.require(HARMLESS.stream().anyMatch(command::is)
                || (namespace.isInternal() && !namespace.database().equals("admin")));
    }

    private void gone(FeedEvent event) {
        if (event.endsACopy() || event.gone().stream().anyMatch(watches)) {
            applied.add(event);
        }
    }

    /**
     * A prepared transaction, and one too large for a single entry, is logged in parts before it is known to commit.
     */
    private void readOperations(OplogEntry entry, BsonFields operations) {
        Writer by = writerOf(entry, entry.separateWrites ? Writer.Kind.RETRYABLE : Writer.Kind.TRANSACTION);
        boolean undecided = isSet(entry, "prepare") || isSet(entry, "partialTxn");
        boolean lastPart = !undecided && entry.previous != 0 && !entry.separateWrites;
        if (committed || !(undecided || lastPart)) {
            eachWrite(operations, operation -> {
                cut = isFull();
                if (!cut) {
                    apply(operation, entry, by);
                }
                return !cut;
            });
            return;
        }
        add(readPart(entry, operations, by));
        if (lastPart) {
            add(new OplogStep.Commit(entry.clusterTime, atMillis(entry), entry.clusterTime));
        }
    }

    private OplogStep.Part readPart(OplogEntry entry, BsonFields operations, Writer by) {
        long before = writes.madeBytes();
        List<Write> held = new ArrayList<>();
        eachWrite(operations, operation -> {
            held.add(writes.parse(operation, 0, by));
            return writes.madeBytes() - before <= maxBytes;
        });
        long sizeBytes = writes.madeBytes() - before;
        if (sizeBytes > maxBytes) {
            discardedBytes += sizeBytes;
            return new OplogStep.Part(entry.clusterTime, entry.previous, null, 0);
        }
        return new OplogStep.Part(entry.clusterTime, entry.previous, held, sizeBytes);
    }

    private static boolean isSet(OplogEntry entry, String flag) {
        BsonFields field = entry.object();
        return field.seek(flag) && field.isTrue();
    }

    /** Hands over the watched writes among some operations, for as long as the action asks for more. */
    private void eachWrite(BsonFields operations, Predicate<OplogEntry> action) {
        boolean more = true;
        while (more && operations.next()) {
            try {
                OplogEntry operation = new OplogEntry(operations);
                if (operation.op == 'c') {
                    BsonFields command = operation.object();
                    BsonFields.require(command.next());
                    requireHarmless(operation, command);
                } else if (operation.op != 'n' && writes.isWatched(operation)) {
                    more = action.test(operation);
                }
            } catch (UnknownForm e) {
                unknown++;
            }
        }
    }

    private void add(OplogStep step) {
        endRun();
        steps.add(step);
    }

    private void endRun() {
        if (!applied.isEmpty()) {
            steps.add(new OplogStep.Applied(applied));
            applied = new ArrayList<>();
        }
    }
}
