package io.mongowatch.model.write;

import io.mongowatch.model.Namespace;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A batch of writes, folded once so that nobody else has to count them. That is done when it is first asked for. */
public final class WriteSummary {
    private final List<Write> writes;
    private @Nullable List<CollectionWrites> folded;

    WriteSummary(List<Write> writes) {
        this.writes = writes;
    }

    /** In the order of their first writes. */
    public List<CollectionWrites> collections() {
        if (folded == null) {
            List<CollectionWrites> collections = new ArrayList<>();
            byCollection(writes).forEach((namespace, own) -> collections.add(fold(namespace, own)));
            folded = List.copyOf(collections);
        }
        return folded;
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
        return new CollectionWrites(namespace, List.copyOf(groups.values()), writes, largestBytes, keyless);
    }

    /** The groups of all the collections. */
    public List<WriteGroup> groups() {
        List<WriteGroup> all = new ArrayList<>();
        collections().forEach(collection -> all.addAll(collection.groups()));
        return all;
    }
}
