package io.mongowatch.source;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.operation.Shape;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** What the streams have shown of each collection, which tells the polls where to look first. */
public final class CollectionActivity {
    private static final long RECENT_MILLIS = 40_000;
    private static final int MAX_ACTIVE = 2000;
    private static final int MAX_CHANGED = 2000;

    private final Clock clock;
    private final Inventory inventory;
    private final Map<Namespace, Long> activeMillis = new BoundedMap<>(MAX_ACTIVE);
    private final Set<String> changedDatabases = Collections.newSetFromMap(new BoundedMap<>(MAX_CHANGED));

    private Consumer<Namespace> onDrop = namespace -> {};

    public CollectionActivity(Clock clock, Inventory inventory) {
        this.clock = clock;
        this.inventory = inventory;
    }

    /** Notes that a collection is in use. If the catalog should hold it and does not, it is new. */
    public void used(Namespace namespace) {
        activeMillis.put(namespace, clock.millis());
        if (inventory
                .last(Catalog.class, Subject.CLUSTER)
                .filter(catalog -> catalog.cut() || catalog.collections().containsKey(namespace))
                .isEmpty()) {
            changedDatabases.add(namespace.database());
        }
    }

    /** The same for a shape's collection, and those that it joins. */
    public void usedBy(Shape shape) {
        used(shape.namespace());
        shape.terms().joins().stream()
                .map(join -> shape.across(join).namespace())
                .filter(inventory.collections()::containsKey)
                .forEach(this::used);
    }

    /** Has the sweep told of each drop, since another collection can take the name before the catalog shows it. */
    public void onDrop(Consumer<Namespace> listener) {
        onDrop = listener;
    }

    /** Notes that a collection was dropped or renamed. */
    public void dropped(Namespace namespace) {
        onDrop.accept(namespace);
        activeMillis.put(namespace, clock.millis());
        changedDatabases.add(namespace.database());
    }

    public Set<Namespace> recentlyUsed() {
        activeMillis.values().removeIf(at -> clock.millis() - at > RECENT_MILLIS);
        return Set.copyOf(activeMillis.keySet());
    }

    /** The databases that have gained or lost a collection since the last call. */
    public Set<String> takeChangedDatabases() {
        Set<String> taken = Set.copyOf(changedDatabases);
        changedDatabases.clear();
        return taken;
    }
}
