package io.mongowatch.lookback;

import static io.mongowatch.model.Unit.KIB;
import static java.util.Objects.requireNonNullElse;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Point;
import io.mongowatch.model.write.Write;
import io.mongowatch.signal.Curve;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one document's writes have added to it. A write gives the size of a value and not of its document, so growth is
 * counted only where the writes show it: an array's next index, a value that is larger than the last at its path, and
 * nested fields that are never written twice.
 */
final class GrowthEstimate {
    private static final int MAX_PATHS = 8;
    private static final int MAX_NESTED = 256;
    private static final int POINTS = 64;

    /** A field's type and the end of its name. */
    private static final int FIELD_BYTES = 2;

    private static final double CHARTED_BYTES = 4.0 * KIB;
    private static final long MIN_SPACING_MILLIS = 3000;

    /** The curve's points lie no closer than this part of their age. */
    private static final int SPACINGS = 200;

    final String shard;
    final long firstMillis;
    double grownBytes;
    long lastMillis;

    private final Map<String, PathGrowth> byPath = new HashMap<>(2);
    private int[] nested = new int[0];
    private double nestedBytes;
    private @Nullable String nestedParent;
    private boolean overwrites;
    private @Nullable Curve curve;

    /** An array or a value, with the highest index or the size that was last written to it, and what it has added. */
    private static final class PathGrowth {
        int index = -1;
        int sizeBytes = -1;
        double addedBytes;
        double appendedBytes;
    }

    GrowthEstimate(String shard, long firstMillis) {
        this.shard = shard;
        this.firstMillis = firstMillis;
        lastMillis = firstMillis;
    }

    /** The memory that it takes. */
    int sizeBytes() {
        return 300 + 500 * byPath.size() + 4 * nested.length + (curve == null ? 0 : POINTS * Point.BYTES);
    }

    void take(Write write, long untilMillis) {
        String path = write.largestPath();
        int index = FieldPaths.trailingIndex(path);
        double added = index >= 0 ? appended(write, index) : rewritten(write);
        if (added != 0) {
            chart(write.atMillis(), Math.max(MIN_SPACING_MILLIS, (untilMillis - write.atMillis()) / SPACINGS));
            grownBytes += added;
            lastMillis = Math.max(lastMillis, write.atMillis());
        }
    }

    /**
     * The bytes that a write to an array adds. If the index does not rise, the array was cut or is being overwritten,
     * and the earlier appends no longer count.
     */
    private double appended(Write write, int index) {
        PathGrowth array = growthAt(FieldPaths.parent(write.largestPath()));
        if (array == null) {
            return 0;
        }
        int paths = write.paths().size();
        int elements = array.index < 0 ? 1 : Math.min(index - array.index, paths * write.weight());
        double name = FIELD_BYTES + String.valueOf(index).length();
        double added;
        if (elements <= 0) {
            added = -array.appendedBytes;
        } else if (paths >= Write.MAX_UPDATED_PATHS) {
            added = write.weight() * write.bytes() * (1 + name / Math.max(1, write.largestBytes()));
        } else {
            added = elements
                    * (name
                            + (elements > write.weight()
                                    ? (double) write.bytes() / Math.min(paths, elements)
                                    : write.largestBytes()));
        }
        array.index = index;
        array.appendedBytes += added;
        array.addedBytes += added;
        return added;
    }

    private double rewritten(Write write) {
        String path = write.largestPath();
        double added = path.contains(".") && !overwrites ? addedAsNewField(write) : 0;
        PathGrowth value = growthAt(path);
        if (value == null) {
            return added;
        }
        int size = write.op() == Write.Op.REPLACE ? write.bytes() : write.largestBytes();
        double change = (value.sizeBytes < 0 ? 0 : size - value.sizeBytes) - value.appendedBytes;
        value.sizeBytes = size;
        value.index = -1;
        value.appendedBytes = 0;
        value.addedBytes += change;
        return added + change;
    }

    private double addedAsNewField(Write write) {
        String path = write.largestPath();
        int hash = path.hashCode();
        for (int known : nested) {
            if (known == hash) {
                overwrites = true;
                nested = new int[0];
                double takenBack = nestedBytes;
                nestedBytes = 0;
                return -takenBack;
            }
        }
        if (nested.length < MAX_NESTED) {
            nested = Arrays.copyOf(nested, nested.length + 1);
            nested[nested.length - 1] = hash;
        }
        String parent = FieldPaths.parent(path);
        nestedParent = nestedParent == null ? parent : FieldPaths.common(nestedParent, parent);
        double added =
                (double) write.weight() * (write.largestBytes() + FIELD_BYTES + path.length() - parent.length() - 1);
        nestedBytes += added;
        return added;
    }

    private @Nullable PathGrowth growthAt(String path) {
        return byPath.size() < MAX_PATHS ? byPath.computeIfAbsent(path, unused -> new PathGrowth()) : byPath.get(path);
    }

    /**
     * Adds the growth so far to the curve. After a pause in the writes it adds both ends of the pause, so that the
     * curve is flat there.
     */
    private void chart(long atMillis, long spacingMillis) {
        Curve points = curve;
        if (points == null && Math.abs(grownBytes) >= CHARTED_BYTES) {
            points = new Curve(POINTS);
            points.add(firstMillis - 1, 0);
            curve = points;
        }
        if (points != null && atMillis - points.last().orElseThrow().atMillis() >= spacingMillis) {
            points.add(lastMillis, grownBytes);
            if (atMillis - lastMillis >= spacingMillis) {
                points.add(atMillis - 1, grownBytes);
            }
        }
    }

    /** The path that has added most. */
    String field() {
        return byPath.entrySet().stream()
                .filter(entry -> entry.getValue().addedBytes > nestedBytes)
                .max(Comparator.comparingDouble(entry -> entry.getValue().addedBytes))
                .map(Map.Entry::getKey)
                .orElse(requireNonNullElse(nestedParent, ""));
    }

    /** Its past sizes, given the present one. They are empty if the writes would have added more than there is. */
    List<Point> sizes(double presentBytes) {
        Curve points = curve;
        if (points == null || grownBytes > 1.25 * presentBytes) {
            return List.of();
        }
        points.add(lastMillis, grownBytes);
        double scale = Math.min(1, presentBytes / grownBytes);
        return points.points().stream()
                .map(point -> new Point(
                        point.atMillis(), Math.max(1, Math.rint(presentBytes - scale * (grownBytes - point.value())))))
                .toList();
    }
}
