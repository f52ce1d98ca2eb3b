package io.mongowatch.engine.view;

import io.mongowatch.model.Clock;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.MeasurementCount;
import io.mongowatch.model.collection.OwnRead;
import io.mongowatch.model.collection.Revisit;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.sharding.KeyProblems;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.OptionalDouble;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what the views show of each collection beyond its statistics and its documents, and asks again when a list of
 * indexes shows a new one. When it is full, the collection heard of longest ago goes.
 */
public final class CollectionProfiles {
    /** One of the agent's queries counts as up to this many reads on a shard. */
    private static final int READS_PER_QUERY = 3;

    private static final long REVISIT_MILLIS = 30_000;

    private final SubjectMaps maps;
    private final SubjectMap<Namespace, Profile> profiles;
    private final Clock clock;
    private final Consumer<Probe> probes;

    /** Each part is null until it has been read. */
    static final class Profile {
        @Nullable
        IndexUse indexes;

        /** Whether it has an index that came after those were read. */
        boolean hasNewIndex;

        @Nullable
        KeyProblems key;

        @Nullable
        MeasurementCount counted;

        /** Null too if it was idle, as most collections are. */
        @Nullable
        CollectionWork work;

        /** The time of the last statistics that could be compared with those before. */
        long workMillis = Long.MIN_VALUE;

        /** The most reads on one shard, among those in the work, that can be the agent's own. */
        int ownReads;

        private int ownQueriesSinceWork;
        private long indexesDueMillis;

        /** A time series' measurements, by the server's counters or else by the last count. */
        OptionalDouble measurements(CollectionStats stats) {
            return stats.measurements().isPresent() || counted == null
                    ? stats.measurements()
                    : OptionalDouble.of(counted.scaledTo(stats.sum(CollectionStats.Part::ownedDocuments)));
        }

        private int sizeBytes() {
            return 128
                    + (indexes == null ? 0 : indexes.sizeBytes())
                    + (key == null ? 0 : key.sizeBytes())
                    + (work == null ? 0 : 300 * work.shards().size());
        }
    }

    public CollectionProfiles(MemoryBudget memory, Clock clock, Consumer<Probe> probes) {
        maps = new SubjectMaps(memory.pool(MemoryBudget.Share.PROFILES));
        profiles = maps.cache(Profile::sizeBytes);
        this.clock = clock;
        this.probes = probes;
    }

    public void observe(Observation observation) {
        if (observation instanceof CollectionGone) {
            maps.observe(observation);
        } else if (observation instanceof IndexUse use) {
            change(use.subject(), profile -> {
                profile.indexes = use;
                profile.hasNewIndex = false;
            });
        } else if (observation instanceof IndexNames names) {
            profiles.find(names.namespace()).ifPresent(profile -> compare(profile, names));
        } else if (observation instanceof KeyProblems key) {
            change(key.subject(), profile -> profile.key = key);
        } else if (observation instanceof MeasurementCount count) {
            change(count.namespace(), profile -> profile.counted = count);
        } else if (observation instanceof OwnRead own) {
            profiles.find(own.namespace()).ifPresent(profile -> profile.ownQueriesSinceWork++);
        } else if (observation instanceof CollectionWork work) {
            change(work.namespace(), profile -> take(profile, work));
        }
    }

    private static void take(Profile profile, CollectionWork work) {
        profile.ownReads = READS_PER_QUERY * profile.ownQueriesSinceWork;
        profile.ownQueriesSinceWork = 0;
        if (work.fromMillis().isPresent()) {
            boolean used = work.sum(Work::writes) > 0
                    || work.shards().values().stream().anyMatch(done -> done.reads() > READS_PER_QUERY);
            profile.work = used ? work : null;
            profile.workMillis = work.stats().atMillis();
        }
    }

    private void compare(Profile profile, IndexNames names) {
        IndexUse known = profile.indexes;
        if (known == null) {
            return;
        }
        profile.indexes = known.among(names);
        profile.hasNewIndex = known.lacksAnyOf(names);
        if (profile.hasNewIndex && clock.millis() >= profile.indexesDueMillis) {
            profile.indexesDueMillis = clock.millis() + REVISIT_MILLIS;
            probes.accept(new Revisit.Indexes(names.namespace()));
        }
    }

    private void change(Namespace namespace, Consumer<Profile> how) {
        Profile profile = of(namespace);
        how.accept(profile);
        profiles.put(namespace, profile);
    }

    Profile of(Namespace namespace) {
        return profiles.find(namespace).orElseGet(Profile::new);
    }

    public void clear() {
        profiles.removeIf((namespace, profile) -> true);
    }
}
