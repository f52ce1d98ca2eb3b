package io.mongowatch.ledger.load;

import io.mongowatch.ledger.Ledger;
import io.mongowatch.ledger.LedgerHost;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.signal.SubjectMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Keeps the indexes that each collection last lost. */
public final class IndexChanges implements Ledger {
    public static final LedgerSpec<IndexChanges> SPEC = new LedgerSpec<>(IndexChanges.class, IndexChanges::new);

    private final SubjectMap<Namespace, IndexNames> present;
    private final SubjectMap<Namespace, IndexNames> dropped;

    private IndexChanges(LedgerHost host) {
        present = host.memory().cache(IndexNames::sizeBytes);
        dropped = host.memory().cache(IndexNames::sizeBytes);
    }

    @Override
    public void observe(Observation observation) {
        if (!(observation instanceof IndexNames now)) {
            return;
        }
        List<String> gone =
                present.find(now.namespace()).map(before -> before.notIn(now)).orElse(List.of());
        if (!gone.isEmpty()) {
            dropped.put(now.namespace(), new IndexNames(now.atMillis(), now.namespace(), gone));
        }
        // With only the index on _id there is nothing to drop.
        if (now.names().size() > 1) {
            present.put(now.namespace(), now);
        } else {
            present.remove(now.namespace());
        }
    }

    /** The collections of which an index was seen to be gone since a time. */
    public Stream<Namespace> withADropSince(long sinceMillis) {
        return dropped.values().stream()
                .filter(gone -> gone.atMillis() >= sinceMillis)
                .map(IndexNames::namespace);
    }

    /** The name of an index that was seen to be gone since a time, and that passes a test. */
    public Optional<String> dropped(Namespace namespace, long sinceMillis, Predicate<String> fits) {
        return dropped.find(namespace).filter(gone -> gone.atMillis() >= sinceMillis).stream()
                .flatMap(gone -> gone.names().stream())
                .filter(fits)
                .findFirst();
    }
}
