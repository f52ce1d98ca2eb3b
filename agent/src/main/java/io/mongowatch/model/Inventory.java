package io.mongowatch.model;

import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.RecentWriters;
import io.mongowatch.model.write.StreamProgress;
import io.mongowatch.model.write.WriteBatch;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is known about the cluster now: the newest fact of each kind about each subject, or why it could not be read.
 * Only the engine updates it.
 */
public final class Inventory {
    /** The shard name under which the config servers appear. */
    public static final String CONFIG_SERVERS = "config";

    private final MemoryBudget memory;
    private final Map<Class<?>, Map<Subject, Fact>> facts = new HashMap<>();
    private final Map<Class<?>, Map<Subject, ReadFailure>> failures = new HashMap<>();
    private final StreamProgress streams = new StreamProgress();
    private final RecentWriters writers = new RecentWriters();
    private long collectionBytes;
    private boolean full;

    /** Facts about collections have a share of the memory. Those of further collections are not kept. */
    public Inventory(MemoryBudget memory) {
        this.memory = memory;
    }

    public MemoryBudget memory() {
        return memory;
    }

    public void update(Observation observation) {
        if (observation instanceof WriteBatch batch) {
            streams.update(batch);
            writers.update(batch);
        } else if (observation instanceof Fact fact) {
            keep(fact);
        } else if (observation instanceof ReadFailure failure) {
            failures.computeIfAbsent(failure.kind(), unused -> new HashMap<>()).put(failure.subject(), failure);
        } else if (observation instanceof ReadResumed resumed) {
            forgetFailure(resumed.kind(), resumed.subject());
        } else if (observation instanceof CollectionGone gone) {
            facts.values().forEach(known -> release(known.remove(gone.namespace())));
            failures.values().forEach(known -> known.remove(gone.namespace()));
        }
    }

    private void forgetFailure(Class<?> kind, Subject subject) {
        Map<Subject, ReadFailure> failed = failures.get(kind);
        if (failed != null) {
            failed.remove(subject);
        }
    }

    private void keep(Fact fact) {
        forgetFailure(fact.getClass(), fact.subject());
        if (!fact.isKept()) {
            return;
        }
        Map<Subject, Fact> known = facts.computeIfAbsent(fact.getClass(), unused -> new HashMap<>());
        Fact earlier = known.remove(fact.subject());
        release(earlier);
        if (collectionBytes + weight(fact) > memory.bytes(MemoryBudget.Share.STATISTICS)) {
            full = true;
            memory.noteDropped(MemoryBudget.Share.STATISTICS);
            return;
        }
        collectionBytes += weight(fact);
        known.put(fact.subject(), fact);
        if ((fact instanceof Topology || fact instanceof Roster) && earlier != null && !fact.equals(earlier)) {
            forgetRemovedServers();
        }
    }

    private void release(@Nullable Fact fact) {
        collectionBytes -= fact == null ? 0 : weight(fact);
    }

    private static int weight(Fact fact) {
        return fact.subject() instanceof Namespace ? fact.sizeBytes() : 0;
    }

    private void forgetRemovedServers() {
        Set<Subject> removed = Stream.<Map<Subject, ?>>concat(facts.values().stream(), failures.values().stream())
                .flatMap(known -> known.keySet().stream())
                .filter(subject -> subject.namespace() == null && isGone(subject))
                .collect(Collectors.toSet());
        facts.values().forEach(known -> known.keySet().removeAll(removed));
        failures.values().forEach(known -> known.keySet().removeAll(removed));
    }

    /** Forgets all but the given kinds of fact. */
    public void keepOnly(Collection<Class<? extends Input>> kinds) {
        facts.keySet().retainAll(kinds);
        failures.keySet().retainAll(kinds);
        streams.clear();
        writers.clear();

        collectionBytes = 0;
        full = false;
    }

    /** The newest fact that was read, however old it is and whatever has failed since. */
    public <T extends Fact> Optional<T> last(Class<T> kind, Subject subject) {
        return Optional.ofNullable(kind.cast(facts.getOrDefault(kind, Map.of()).get(subject)));
    }

    /** The newest fact, unless it is out of date or a later read has failed. */
    public <T extends Fact> Optional<T> current(Class<T> kind, Subject subject, long now) {
        return last(kind, subject)
                .filter(fact -> fact.isCurrent(now) && failure(kind, subject).isEmpty());
    }

    /** The newest fact of a kind about each subject that has one. */
    public <T extends Fact> Stream<T> all(Class<T> kind) {
        return facts.getOrDefault(kind, Map.of()).values().stream().map(kind::cast);
    }

    /** Why the last read of a fact failed, if it did. */
    public Optional<String> failure(Class<? extends Fact> kind, Subject subject) {
        return failedRead(kind, subject).map(ReadFailure::reason);
    }

    public Optional<ReadFailure> failedRead(Class<? extends Fact> kind, Subject subject) {
        return Optional.ofNullable(failures.getOrDefault(kind, Map.of()).get(subject));
    }

    /** The subjects whose last read of a fact failed. */
    public Stream<Subject> failing(Class<? extends Fact> kind) {
        return failures.getOrDefault(kind, Map.of()).keySet().stream();
    }

    /** Whether some collection's facts found no room. */
    public boolean isFull() {
        return full;
    }

    /** Whether a subject is known to exist no longer. One that is merely out of sight is not gone. */
    public boolean isGone(Subject subject) {
        Namespace namespace = subject.namespace();
        if (namespace != null) {
            return last(Catalog.class, Subject.CLUSTER)
                    .filter(catalog -> catalog.rulesOut(namespace))
                    .isPresent();
        }
        boolean server = subject instanceof ShardId || subject instanceof MemberId;
        if (server && !topology().shards().isEmpty() && !replicaSets().contains(new ShardId(subject.shard()))) {
            return true;
        }
        return subject instanceof MemberId member
                && last(Roster.class, new ShardId(member.shard()))
                        .filter(roster -> roster.rulesOut(member))
                        .isPresent();
    }

    public Access access() {
        return last(Access.class, Subject.CLUSTER).orElse(Access.PLAIN);
    }

    public Topology topology() {
        return last(Topology.class, Subject.CLUSTER).orElse(Topology.UNKNOWN);
    }

    /** Every shard, and in a sharded cluster the config servers too. */
    public List<ShardId> replicaSets() {
        return Stream.concat(
                        topology().shards().stream().map(Topology.Shard::name),
                        topology().isSharded() ? Stream.of(CONFIG_SERVERS) : Stream.empty())
                .distinct()
                .map(ShardId::new)
                .toList();
    }

    public Map<Namespace, Catalog.Type> collections() {
        return last(Catalog.class, Subject.CLUSTER).map(Catalog::collections).orElse(Map.of());
    }

    public Map<Namespace, ShardedCollection> sharded() {
        return last(ShardingMap.class, Subject.CLUSTER)
                .map(ShardingMap::collections)
                .orElse(Map.of());
    }

    public StreamProgress streams() {
        return streams;
    }

    public RecentWriters writers() {
        return writers;
    }
}
