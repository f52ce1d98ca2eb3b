package io.mongowatch.parse.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.write.Write;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the paths and sizes of an update's delta, and names them as a change stream does. One serves a whole reply. */
final class UpdateDelta {
    /** The server nests documents less deeply than this. */
    private static final int MAX_DEPTH = 256;

    private static final int CACHED_PATHS = 128;

    /** So many bytes of a name always hold more code points than a path may have. */
    private static final int MAX_NAME_BYTES = 4 * (FieldPaths.MAX_CODE_POINTS + 1);

    /** Updates come back to the same few paths, so each is decoded once. */
    private final @Nullable Path[] cached = new Path[CACHED_PATHS];

    private final List<String> removed = new ArrayList<>();
    private final List<String> updated = new ArrayList<>();

    /**
     * The results of the last {@link #read}. The list is the same object for as long as updates have the same paths.
     */
    List<String> paths = List.of();

    String largestPath = "";
    int largestBytes;
    int totalBytes;

    /** The memory taken by the paths and lists that have been made so far. */
    long madeBytes;

    private record Path(String parent, int name, int nameEnd, String text) {}

    void read(BsonFields diff) {
        removed.clear();
        updated.clear();
        largestPath = "";
        largestBytes = 0;
        totalBytes = 0;
        readLevel(diff, "", 0);
        if (!hasSamePaths()) {
            List<String> all = new ArrayList<>(removed);
            all.addAll(updated);
            paths = List.copyOf(all);
            madeBytes += 32 + 4L * all.size();
        }
    }

    private boolean hasSamePaths() {
        if (paths.size() != removed.size() + updated.size()) {
            return false;
        }
        for (int i = 0; i < paths.size(); i++) {
            if (!paths.get(i).equals(i < removed.size() ? removed.get(i) : updated.get(i - removed.size()))) {
                return false;
            }
        }
        return true;
    }

    /**
     * A document's delta has sections of deleted, updated and inserted fields, and one of patches to binary values. An
     * array's begins with {@code a} and has a field for each element.
     */
    private void readLevel(BsonFields field, String parent, int depth) {
        BsonFields.require(depth < MAX_DEPTH);
        boolean array = false;
        while (field.next()) {
            byte letter = field.bytes[field.name];
            boolean alone = field.nameLength() == 1;
            if (letter == 's') {
                readLevel(field.document(), path(parent, field, 1), depth + 1);
            } else if (array && letter == 'u' && !alone) {
                noteUpdated(parent, field, 1);
            } else if (alone && letter == 'a') {
                array = true;
            } else if (alone && !array && (letter == 'u' || letter == 'i' || letter == 'd' || letter == 'b')) {
                readSection(field.document(), parent, letter == 'd');
            } else {
                // The new length of an array that was cut has no path of its own.
                BsonFields.require(array && alone && letter == 'l');
            }
        }
    }

    private void readSection(BsonFields field, String parent, boolean deleted) {
        while (field.next()) {
            if (!deleted) {
                noteUpdated(parent, field, 0);
            } else if (removed.size() < Write.MAX_REMOVED_PATHS) {
                removed.add(path(parent, field, 0));
            }
        }
    }

    private void noteUpdated(String parent, BsonFields field, int prefixBytes) {
        boolean largest = updated.isEmpty() || field.valueBytes() > largestBytes;
        totalBytes += field.valueBytes();
        if (!largest && updated.size() == Write.MAX_UPDATED_PATHS) {
            return;
        }
        String path = path(parent, field, prefixBytes);
        if (updated.size() < Write.MAX_UPDATED_PATHS) {
            updated.add(path);
        }
        if (largest) {
            largestPath = path;
            largestBytes = field.valueBytes();
        }
    }

    private String path(String parent, BsonFields field, int prefixBytes) {
        byte[] bytes = field.bytes;
        int name = field.name + prefixBytes;
        int nameEnd = Math.min(field.value - 1, name + MAX_NAME_BYTES);
        int hash = parent.hashCode();
        for (int i = name; i < nameEnd; i++) {
            hash = 31 * hash + bytes[i];
        }
        int slot = hash & (CACHED_PATHS - 1);
        Path known = cached[slot];
        if (known != null
                && known.parent().equals(parent)
                && Arrays.equals(bytes, name, nameEnd, bytes, known.name(), known.nameEnd())) {
            return known.text();
        }
        String last = new String(bytes, name, nameEnd - name, UTF_8);
        String text = FieldPaths.shortened(parent.isEmpty() ? last : parent + "." + last);
        cached[slot] = new Path(parent, name, nameEnd, text);
        madeBytes += 48 + 2L * text.length();
        return text;
    }
}
