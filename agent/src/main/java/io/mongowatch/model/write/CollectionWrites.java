package io.mongowatch.model.write;

import io.mongowatch.model.Namespace;
import java.util.List;

/**
 * What one batch wrote to one collection.
 *
 * @param groups in the order of their first writes
 * @param writes the single writes in the stream's order, only for those who follow documents
 * @param largestBytes the size of the values in the largest of them
 * @param hasKeylessUpdate whether the key of an update or a replacement was withheld for its length
 */
public record CollectionWrites(
        Namespace namespace, List<WriteGroup> groups, List<Write> writes, int largestBytes, boolean hasKeylessUpdate) {
    public double count() {
        return groups.stream().mapToDouble(WriteGroup::count).sum();
    }

    public double oplogBytes() {
        return groups.stream().mapToDouble(WriteGroup::oplogBytes).sum();
    }

    /** The writes whose values take at least this many bytes. Mostly there are none, and then this costs nothing. */
    public List<Write> carrying(double leastBytes) {
        return largestBytes < leastBytes
                ? List.of()
                : writes.stream().filter(write -> write.bytes() >= leastBytes).toList();
    }
}
