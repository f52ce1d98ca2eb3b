package io.mongowatch.source.operation;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Index;
import io.mongowatch.parse.IndexTerms;
import java.util.Collections;
import java.util.Set;

/** The indexes that queries were seen to name. A hint may come from a monthly job, so none is forgotten by age. */
public final class Hints {
    private static final int MAX_HINTS = 2000;

    private final Set<Hint> seen = Collections.newSetFromMap(new BoundedMap<>(MAX_HINTS));
    private final Set<Namespace> news = Collections.newSetFromMap(new BoundedMap<>(MAX_HINTS));

    /** A collision of hashes is harmless: at worst, an unused index is taken to be hinted. */
    private record Hint(Namespace namespace, int hash) {}

    void note(Namespace namespace, String hint) {
        if (!hint.isEmpty() && seen.add(new Hint(namespace, hint.hashCode()))) {
            news.add(namespace);
        }
    }

    public boolean names(Namespace namespace, Index index) {
        return IndexTerms.hintsFor(index).anyMatch(hint -> seen.contains(new Hint(namespace, hint.hashCode())));
    }

    /** The collections that have had a new hint since the last call. */
    public Set<Namespace> takeNews() {
        Set<Namespace> taken = Set.copyOf(news);
        news.clear();
        return taken;
    }
}
