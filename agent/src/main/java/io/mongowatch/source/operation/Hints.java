package io.mongowatch.source.operation;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Index;
import io.mongowatch.parse.IndexTerms;
import io.mongowatch.parse.Reply;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The indexes that queries were seen to name. A hint may come from a monthly job, so none is forgotten by age. */
public final class Hints {
    private static final int MAX_HINTS = 2000;
    private static final String BY_NAME = "name ";
    private static final String BY_KEY = "key ";

    private final Set<Hint> seen = Collections.newSetFromMap(new BoundedMap<>(MAX_HINTS));
    private final Set<Namespace> news = Collections.newSetFromMap(new BoundedMap<>(MAX_HINTS));

    /** Two hints with one hash only keep an index that could have gone. */
    private record Hint(Namespace namespace, int hash) {}

    /** A command's hint in a form that can be compared; empty if it has none. */
    static String of(Reply command) {
        // $queryStats, and a shard that mongos has sent it to, may give a name inside a document.
        String name = command.text("hint").isEmpty() ? command.text("hint", "$hint") : command.text("hint");
        if (!name.isEmpty()) {
            return cut(BY_NAME + name);
        }
        List<Index.Field> key = IndexTerms.key(command.child("hint"));
        return key.isEmpty() ? "" : cut(BY_KEY + Index.defaultName(key));
    }

    private static String cut(String hint) {
        return FieldPaths.shortened(hint);
    }

    void note(Namespace namespace, String hint) {
        if (!hint.isEmpty() && seen.add(new Hint(namespace, hint.hashCode()))) {
            news.add(namespace);
        }
    }

    public boolean names(Namespace namespace, Index index) {
        return Stream.of(BY_NAME + index.name(), BY_KEY + Index.defaultName(index.key()))
                .anyMatch(hint -> seen.contains(new Hint(namespace, cut(hint).hashCode())));
    }

    /** The collections that have had a new hint since the last call. */
    public Set<Namespace> takeNews() {
        Set<Namespace> taken = Set.copyOf(news);
        news.clear();
        return taken;
    }
}
