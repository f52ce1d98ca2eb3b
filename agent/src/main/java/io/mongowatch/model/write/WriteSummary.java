package io.mongowatch.model.write;

import io.mongowatch.model.Namespace;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A batch of writes, folded once so that nobody else has to count them. It depends on nothing but the batch and never
 * changes, so any thread may make one.
 *
 * @param collections in the order of their first writes
 */
public record WriteSummary(List<CollectionWrites> collections) {
    static WriteSummary of(List<Write> writes) {
        List<CollectionWrites> collections = new ArrayList<>();
        byCollection(writes).forEach((namespace, own) -> collections.add(fold(namespace, own)));
        return new WriteSummary(Collections.unmodifiableList(collections));
    }

    /** Most batches of a busy stream are of one collection, and need no copy. */
    private static Map<Namespace, List<Write>> byCollection(List<Write> writes) {
        Map<Namespace, List<Write>> parts = new LinkedHashMap<>();
        for (int from = 0, to = 0; from < writes.size(); from = to) {
            Namespace namespace = writes.get(from).namespace();
            while (to < writes.size() && writes.get(to).namespace().equals(namespace)) {
                to++;
            }
            if (to - from == writes.size()) {
                return Map.of(namespace, writes);
            }
            parts.computeIfAbsent(namespace, unused -> new ArrayList<>(1)).addAll(writes.subList(from, to));
        }
        return parts;
    }

    private static CollectionWrites fold(Namespace namespace, List<Write> writes) {
        Map<WriteGroup.Likeness, WriteGroup> groups = new LinkedHashMap<>();
        WriteGroup group = null;
        Write before = null;
        int largestBytes = 0;
        boolean keyless = false;
        for (Write write : writes) {
            if (group == null || !write.isLike(before)) {
                group = groups.computeIfAbsent(
                        WriteGroup.Likeness.of(write), likeness -> new WriteGroup(likeness, write.atMillis()));
                group.addPaths(write.paths());
            }
            group.add(write);
            largestBytes = Math.max(largestBytes, write.bytes());
            keyless |= write.changesInPlace() && !write.hasKey();
            before = write;
        }
        return new CollectionWrites(
                namespace, List.copyOf(groups.values()), Collections.unmodifiableList(writes), largestBytes, keyless);
    }

    /** The groups of all the collections. */
    public List<WriteGroup> groups() {
        List<WriteGroup> all = new ArrayList<>();
        collections.forEach(collection -> all.addAll(collection.groups()));
        return all;
    }
}
