package io.mongowatch.shardkey;

import static io.mongowatch.model.Unit.BYTES;

import java.util.List;
import java.util.Optional;

/** The candidates' predictions, in the order given, beside the current key's. */
public final class Comparison {
    private static final double RESHARD_DISK_FACTOR = 1.2;

    final Sample sample;
    final int shards;
    final List<Prediction> candidates;
    final Optional<Prediction> current;

    private Comparison(Sample sample, int shards, List<ShardKey> keys, boolean redact) {
        this.sample = sample;
        this.shards = shards;
        candidates = keys.stream()
                .map(key -> Prediction.of(key, sample, shards, redact))
                .toList();
        current = Optional.ofNullable(sample.current()).map(key -> Prediction.of(key, sample, shards, redact));
    }

    /** Zero shards means as many as the cluster has, and at least two. */
    public static Comparison of(Sample sample, List<ShardKey> keys, int shards, boolean redact) {
        return new Comparison(sample, shards > 0 ? shards : Math.max(2, sample.shards()), keys, redact);
    }

    double reshardDiskBytes() {
        return RESHARD_DISK_FACTOR * (sample.sizeBytes() + sample.indexBytes());
    }

    List<String> notes() {
        return sample.sizeBytes() >= 3 * sample.chunkSizeBytes() * shards
                ? List.of()
                : List.of("At " + BYTES.format(sample.sizeBytes())
                        + " this collection is too small to need sharding: with chunks of "
                        + BYTES.format(sample.chunkSizeBytes()) + " the balancer would hardly spread it.");
    }
}
