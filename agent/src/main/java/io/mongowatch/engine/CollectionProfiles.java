package io.mongowatch.engine;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.sharding.KeyProblems;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps what has been learnt about each collection beyond its statistics. When it is full, the one heard of longest ago goes. */
final class CollectionProfiles {
    /** An audit runs with a larger heap. */
    private static final long MAX_BYTES = Runtime.getRuntime().maxMemory() / 12;
    /** The sweep comes round for sizes, but only an audit reads every array of a large collection. */
    private static final long SIZE_STANDS_MILLIS = 86_400_000;

    private static final long ARRAY_STANDS_MILLIS = 3_600_000;
    /** Reading the statistics itself counts as up to this many reads on a shard. */
    private static final int IDLE_READS = 3;

    private final SubjectMaps maps = new SubjectMaps();
    private final SubjectMap<Namespace, Profile> profiles = maps.map(MAX_BYTES, Profile::sizeBytes);
    private boolean full;

    /** Each part is null until it has been read. */
    static final class Profile {
        @Nullable
        Extremes bySize;

        @Nullable
        Extremes byArray;

        @Nullable
        IndexUse indexes;

        @Nullable
        KeyProblems key;

        @Nullable
        CollectionWork work;

        private int sizeBytes() {
            return 48
                    + Stream.of(bySize, byArray, indexes, key)
                            .filter(Objects::nonNull)
                            .distinct()
                            .mapToInt(fact -> requireNonNull(fact).sizeBytes())
                            .sum()
                    + (work == null ? 0 : 300 * work.shards().size());
        }
    }

    void observe(Observation observation) {
        if (observation instanceof CollectionGone) {
            maps.observe(observation);
        } else if (observation instanceof Extremes found) {
            change(found.subject(), profile -> {
                profile.bySize = better(profile.bySize, found, CollectionProfiles::largest, SIZE_STANDS_MILLIS);
                profile.byArray = found.longestArray().isPresent()
                        ? better(
                                profile.byArray,
                                found,
                                each -> each.longestArray().orElseThrow().length(),
                                ARRAY_STANDS_MILLIS)
                        : profile.byArray;
            });
        } else if (observation instanceof IndexUse use) {
            change(use.subject(), profile -> profile.indexes = use);
        } else if (observation instanceof IndexNames names) {
            profiles.find(names.namespace())
                    .ifPresent(
                            profile -> profile.indexes = profile.indexes == null ? null : profile.indexes.among(names));
        } else if (observation instanceof KeyProblems key) {
            change(key.subject(), profile -> profile.key = key);
        } else if (observation instanceof CollectionWork work
                && work.fromMillis().isPresent()) {
            // Most collections are idle, and that takes no room.
            change(
                    work.namespace(),
                    profile -> profile.work = work.sum(Work::writes) > 0
                                    || work.sum(Work::reads)
                                            > IDLE_READS * work.shards().size()
                            ? work
                            : null);
        }
    }

    /** A whole pass stands against a sample for a while, unless the sample holds more. */
    private static Extremes better(
            @Nullable Extremes known, Extremes found, ToDoubleFunction<Extremes> measure, long standsMillis) {
        return known == null
                        || found.reach().compareTo(known.reach()) >= 0
                        || measure.applyAsDouble(found) > measure.applyAsDouble(known)
                        || found.atMillis() - known.atMillis() > standsMillis
                ? found
                : known;
    }

    private static double largest(Extremes extremes) {
        return extremes.largest().isEmpty() ? 0 : extremes.largest().get(0).sizeBytes();
    }

    private void change(Namespace namespace, Consumer<Profile> how) {
        Profile profile = of(namespace);
        how.accept(profile);
        profiles.put(namespace, profile);
        full |= !maps.takeEvicted().isEmpty();
    }

    /** Why a collection that has not failed has no profile. */
    String whyMissing() {
        return full ? "not reached yet, or forgotten to stay within the memory limit" : "not reached yet";
    }

    Profile of(Namespace namespace) {
        return profiles.find(namespace).orElseGet(Profile::new);
    }

    void clear() {
        profiles.removeIf((namespace, profile) -> true);
        full = false;
    }
}
