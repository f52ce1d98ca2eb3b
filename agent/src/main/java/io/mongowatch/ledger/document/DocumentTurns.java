package io.mongowatch.ledger.document;

import static java.util.Comparator.comparing;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Namespace;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Has collections take turns, so that one with many documents cannot keep another waiting. */
public final class DocumentTurns {
    private DocumentTurns() {}

    /** The first document of every collection, then the second of each, and so on. */
    public static List<DocumentId> of(Stream<DocumentId> ordered) {
        List<DocumentId> all = ordered.toList();
        Map<Namespace, Integer> counts = new HashMap<>();
        Map<DocumentId, Integer> turns = new HashMap<>();
        all.forEach(id -> turns.put(id, counts.merge(id.namespace(), 1, Integer::sum)));
        return all.stream().sorted(comparing(id -> turns.getOrDefault(id, 0))).toList();
    }
}
