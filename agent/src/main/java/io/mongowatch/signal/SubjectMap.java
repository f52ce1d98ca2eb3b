package io.mongowatch.signal;

import io.mongowatch.model.MemoryPool;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Scoped;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What a detector remembers about subjects. When memory is short, the entry that was stored or touched longest ago
 * goes. {@link SubjectMaps} makes these, and empties them as collections are dropped and writes skipped.
 */
public final class SubjectMap<K extends Scoped, V> implements MemoryPool.Store {
    private static final int ENTRY_BYTES = 72;
    private static final int MIN_REBUILT_ENTRIES = 1024;
    private static final int MAX_DROPPED = 256;

    private final SubjectMaps owner;
    private final ToIntFunction<V> sizeBytes;
    private final boolean cache;
    private Map<K, Weighed<V>> entries = new LinkedHashMap<>();
    private int mostEntries;
    private Set<Namespace> dropped = new HashSet<>();
    private long bytes;

    private record Weighed<V>(V value, int bytes) {}

    SubjectMap(SubjectMaps owner, ToIntFunction<V> sizeBytes, boolean cache) {
        this.owner = owner;
        this.sizeBytes = sizeBytes;
        this.cache = cache;
    }

    public @Nullable V get(K key) {
        Weighed<V> entry = live().get(key);
        return entry == null ? null : entry.value();
    }

    public Optional<V> find(K key) {
        return Optional.ofNullable(get(key));
    }

    /** Stores a value as the newest. Storing one again also weighs it again. */
    public void put(K key, V value) {
        remove(key);
        Weighed<V> entry = new Weighed<>(value, ENTRY_BYTES + key.subject().sizeBytes() + sizeBytes.applyAsInt(value));
        if (entry.bytes() > owner.pool().maxBytes()) {
            // Making room would empty the map, and still not be enough.
            noteEviction(key);
            return;
        }
        live().put(key, entry);
        mostEntries = Math.max(mostEntries, entries.size());
        bytes += entry.bytes();
        owner.pool().resize(entry.bytes());
    }

    @Override
    public boolean isCache() {
        return cache;
    }

    @Override
    public long sizeBytes() {
        return bytes;
    }

    private void noteEviction(K key) {
        owner.pool().noteDropped();
        if (!cache) {
            owner.noteEviction(key.subject());
        }
    }

    @Override
    public void evict() {
        if (dropped.isEmpty()) {
            K oldest = entries.keySet().iterator().next();
            remove(oldest);
            noteEviction(oldest);
        } else {
            removeDropped();
        }
    }

    /** The value for a key, made if there is none, and now the last to be evicted. */
    public V touch(K key, Supplier<V> fresh) {
        Weighed<V> entry = live().remove(key);
        if (entry != null) {
            live().put(key, entry);
            return entry.value();
        }
        V value = fresh.get();
        put(key, value);
        return value;
    }

    public void remove(K key) {
        Weighed<V> entry = live().remove(key);
        if (entry != null) {
            bytes -= entry.bytes();
            owner.pool().resize(-entry.bytes());
            shrinkIfSparse();
        }
    }

    /** A hash table never shrinks by itself, and the pool does not count its empty slots. */
    private void shrinkIfSparse() {
        if (mostEntries >= MIN_REBUILT_ENTRIES && entries.size() < mostEntries / 4) {
            entries = new LinkedHashMap<>(entries);
            mostEntries = entries.size();
        }
    }

    public void removeIf(BiPredicate<K, V> unwanted) {
        live().entrySet().stream()
                .filter(entry -> unwanted.test(entry.getKey(), entry.getValue().value()))
                .map(Map.Entry::getKey)
                .toList()
                .forEach(this::remove);
    }

    /** Dropping a database ends thousands of collections at once, so one search at the next use serves for many. */
    void removeCollection(Namespace namespace) {
        dropped.add(namespace);
        if (dropped.size() >= MAX_DROPPED) {
            removeDropped();
        }
    }

    private Map<K, Weighed<V>> live() {
        if (!dropped.isEmpty()) {
            removeDropped();
        }
        return entries;
    }

    private void removeDropped() {
        Set<Namespace> gone = dropped;
        dropped = new HashSet<>();
        removeIf((key, value) -> gone.contains(key.subject().namespace()));
    }

    public boolean isEmpty() {
        return live().isEmpty();
    }

    /** A copy, oldest first, so that the map may be changed while it is gone through. */
    public Map<K, V> entries() {
        Map<K, V> copy = new LinkedHashMap<>();
        live().forEach((key, entry) -> copy.put(key, entry.value()));
        return copy;
    }

    public List<K> keys() {
        return List.copyOf(live().keySet());
    }

    public List<V> values() {
        return live().values().stream().map(Weighed::value).toList();
    }
}
