package io.mongowatch.detect.write;

import io.mongowatch.detect.Assessment;
import io.mongowatch.model.Memo;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Scoped;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.OwnRead;
import io.mongowatch.model.write.CollectionWrites;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Holding} for each large collection. Those in use outlast a restart, so that a loss meanwhile is seen too.
 */
final class Holdings {

    private final SubjectMap<Name, Holding> large;

    /**
     * The lowest recent count of each collection that is small, and a zero for one that is new. These only excuse a
     * loss as scratch, so a missing one hides nothing.
     */
    private final SubjectMap<Name, Point> small;

    private @Nullable Catalog catalog;
    private boolean restored;

    /** It is scoped to the cluster because a drop must not erase what says how much was dropped. */
    private record Name(Namespace namespace) implements Scoped {
        static final int SIZE_BYTES = 160;

        @Override
        public Subject subject() {
            return Subject.CLUSTER;
        }

        Memo.Name memo() {
            return new Memo.Name(null, namespace.toString());
        }
    }

    Holdings(SubjectMaps memory) {
        large = memory.map(holding -> Holding.SIZE_BYTES);
        small = memory.cache(count -> Point.BYTES + Name.SIZE_BYTES);
    }

    Optional<Holding> find(Namespace namespace, Assessment assessment) {
        restore(assessment);
        return large.find(new Name(namespace));
    }

    private void restore(Assessment assessment) {
        if (!restored) {
            restored = true;
            assessment
                    .memos()
                    .entries()
                    .forEach((name, saved) ->
                            large.put(new Name(Namespace.parse(name.text())), Holding.restored(saved)));
        }
    }

    /** Returns the collection's holding, if it is large or has just been. */
    Optional<Holding> take(CollectionStats stats, double leastDocuments, Assessment assessment) {
        Name name = new Name(stats.namespace());
        Point count = new Point(stats.atMillis(), stats.sum(CollectionStats.Part::ownedDocuments));
        Holding holding = find(stats.namespace(), assessment)
                .orElseGet(() -> new Holding(small.find(name).orElse(count)));
        holding.take(stats);
        if (holding.before.value() < leastDocuments) {
            forget(stats.namespace(), holding.lowest, assessment);
            return Optional.empty();
        }
        small.remove(name);
        large.put(name, holding);
        if (holding.standing.use(stats.atMillis()) == Standing.Use.NONE) {
            assessment.memos().remove(name.memo());
        } else if (holding.takeUnsaved() || assessment.memos().get(name.memo()) == null) {
            assessment.memos().put(name.memo(), holding.standing.saved(holding.before));
        }
        return Optional.of(holding);
    }

    void take(CollectionWork done, Assessment assessment) {
        find(done.namespace(), assessment).ifPresent(holding -> holding.take(done));
    }

    void take(OwnRead read, Assessment assessment) {
        find(read.namespace(), assessment).ifPresent(holding -> holding.ownQueries++);
    }

    void take(WriteBatch batch, Assessment assessment) {
        for (CollectionWrites written : batch.summary().collections()) {
            find(written.namespace(), assessment)
                    .ifPresent(holding -> written.groups().forEach(holding::take));
        }
    }

    /** Notes the collections that are new, and returns the large ones that exist no longer. */
    List<Namespace> take(Catalog latest, Assessment assessment) {
        restore(assessment);
        Catalog earlier = catalog;
        catalog = latest;
        if (earlier != null) {
            latest.collections().keySet().stream()
                    .filter(earlier::rulesOut)
                    .forEach(namespace -> small.put(new Name(namespace), new Point(assessment.now(), 0)));
        }
        return large.keys().stream()
                .map(Name::namespace)
                .filter(latest::rulesOut)
                .toList();
    }

    /** Whatever has this name next starts from the given count, and has to be seen in use by itself. */
    void forget(Namespace namespace, Point count, Assessment assessment) {
        restore(assessment);
        Name name = new Name(namespace);
        large.remove(name);
        assessment.memos().remove(name.memo());
        small.put(name, count);
    }
}
