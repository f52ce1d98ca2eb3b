package io.mongowatch.signal;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Scoped;
import io.mongowatch.model.Subject;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What a detector remembers about subjects. When memory is short, the entry that was stored or touched longest ago
 * goes. {@link SubjectMaps} makes these, and empties them as collections are dropped and writes skipped.
 */
public final class SubjectMap<K extends Scoped, V> {
    private static final int ENTRY_BYTES = 64;
    private static final int MAX_DROPPED = 256;

    private final Map<K, Weighed<V>> entries = new LinkedHashMap<>();
    private final SubjectMaps owner;
    private final ToIntFunction<V> sizeBytes;
    private final Consumer<Subject> onEviction;
    private Set<Namespace> dropped = new HashSet<>();
    private long bytes;

    private record Weighed<V>(V value, int bytes) {}

    SubjectMap(SubjectMaps owner, ToIntFunction<V> sizeBytes, Consumer<Subject> onEviction) {
        this.owner = owner;
        this.sizeBytes = sizeBytes;
        this.onEviction = onEviction;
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
        if (entry.bytes() > owner.maxBytes()) {
            // Making room would empty the map, and still not be enough.
            onEviction.accept(key.subject());
            return;
        }
        live().put(key, entry);
        bytes += entry.bytes();
        owner.resize(entry.bytes());
    }

    long sizeBytes() {
        return bytes;
    }

    void evictOldest() {
        if (dropped.isEmpty()) {
            K oldest = entries.keySet().iterator().next();
            remove(oldest);
            onEviction.accept(oldest.subject());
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
            owner.resize(-entry.bytes());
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
