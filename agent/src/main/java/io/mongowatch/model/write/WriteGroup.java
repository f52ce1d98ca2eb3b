package io.mongowatch.model.write;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.IntConsumer;

/** The sums of those writes of a batch that are alike: of one second, collection, kind, top-level field and writer. */
public final class WriteGroup {
    public static final int MAX_PATHS = 8;

    private final Likeness likeness;
    private final long firstMillis;
    private final List<String> paths = new ArrayList<>(1);
    private int[] keyHashes = new int[1];
    private int events;
    private long count;
    private long oplogBytes;
    private long lastMillis;

    /** What the writes of a group have in common. */
    record Likeness(long second, Namespace namespace, Write.Op op, String firstRoot, String mainRoot, Writer writer) {
        static Likeness of(Write write) {
            return new Likeness(
                    write.atMillis() / 1000,
                    write.namespace(),
                    write.op(),
                    write.paths().isEmpty() ? "" : FieldPaths.root(write.paths().get(0)),
                    FieldPaths.root(write.largestPath()),
                    write.writer());
        }
    }

    WriteGroup(Likeness likeness, long firstMillis) {
        this.likeness = likeness;
        this.firstMillis = firstMillis;
    }

    void add(Write write) {
        if (write.changesInPlace()) {
            keyHashes = events < keyHashes.length ? keyHashes : Arrays.copyOf(keyHashes, 2 * events);
            keyHashes[events] = write.key().hashCode();
        }
        events++;
        count += write.weight();
        oplogBytes += write.oplogBytes();
        lastMillis = Math.max(lastMillis, write.atMillis());
    }

    void addPaths(List<String> written) {
        for (String path : written) {
            if (paths.size() < MAX_PATHS && !paths.contains(path)) {
                paths.add(path);
            }
        }
    }

    public Namespace namespace() {
        return likeness.namespace();
    }

    public Write.Op op() {
        return likeness.op();
    }

    public Writer writer() {
        return likeness.writer();
    }

    /** The top-level field of the first path that each write updated; empty unless they are updates. */
    public String firstRoot() {
        return likeness.firstRoot();
    }

    /** The top-level field of the path that took the most bytes in each write, or empty. */
    public String mainRoot() {
        return likeness.mainRoot();
    }

    /** The first few of the paths that were updated. */
    public List<String> paths() {
        return Collections.unmodifiableList(paths);
    }

    public long firstMillis() {
        return firstMillis;
    }

    public long lastMillis() {
        return lastMillis;
    }

    /** The writes that were read. */
    public int events() {
        return events;
    }

    /** The writes that those stand for, which are more if the server sampled. */
    public double count() {
        return (double) count;
    }

    public boolean isEstimated() {
        return count > events;
    }

    public double oplogBytes() {
        return (double) oplogBytes;
    }

    /** Gives the hash of the key of each update or replacement. */
    public void forEachKeyHash(IntConsumer action) {
        if (op() == Write.Op.UPDATE || op() == Write.Op.REPLACE) {
            Arrays.stream(keyHashes, 0, events).forEach(action);
        }
    }
}
