package io.mongowatch.shardkey;

import static io.mongowatch.model.Unit.BYTES;

import io.mongowatch.finding.Confirm;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The candidates' predictions, in the order given, beside the current key's. */
public final class Comparison {

    private static final double MAX_SCATTER_SHARE = 0.1;

    final SampledDocuments sample;
    final int shards;
    final List<Prediction> candidates;
    final Optional<Prediction> current;
    final Optional<Workload> workload;
    final boolean redact;
    final ReshardCost cost;

    private Comparison(
            SampledDocuments sample, int shards, List<ShardKey> keys, Optional<Workload> workload, boolean redact) {
        this.sample = sample;
        this.workload = workload;
        this.redact = redact;
        cost = ReshardCost.of(sample, shards);
        this.shards = shards;
        candidates = keys.stream()
                .map(key -> Prediction.of(key, sample, shards, redact))
                .toList();
        current = Optional.ofNullable(sample.current()).map(key -> Prediction.of(key, sample, shards, redact));
    }

    /** Zero shards means as many as the cluster has, and at least two. */
    public static Comparison of(
            SampledDocuments sample, Optional<Workload> workload, List<ShardKey> keys, int shards, boolean redact) {
        return new Comparison(sample, shards > 0 ? shards : Math.max(2, sample.shards()), keys, workload, redact);
    }

    /** The problems that a key has with the data, and with the watched operations. */
    List<String> problems(Prediction prediction) {
        return Stream.concat(
                        prediction.problems().stream(),
                        workload
                                .filter(seen -> seen.scatterShare(prediction.key()) > MAX_SCATTER_SHARE)
                                .map(seen -> "scattered_queries")
                                .stream())
                .toList();
    }

    /** The command that gives the collection this key. */
    String command(ShardKey key) {
        return "db.adminCommand({" + (sample.current() == null ? "shardCollection" : "reshardCollection") + ": "
                + Confirm.quote(sample.namespace().toString()) + ", key: " + key + "})";
    }

    List<String> notes() {
        List<String> notes = new ArrayList<>();
        if (sample.sizeBytes() < 3 * sample.chunkSizeBytes() * shards) {
            notes.add("At " + BYTES.format(sample.sizeBytes())
                    + " this collection is too small to need sharding: with chunks of "
                    + BYTES.format(sample.chunkSizeBytes()) + " the balancer would hardly spread it.");
        }
        if (workload.filter(seen -> !seen.whole()).isPresent()) {
            notes.add("A primary or an index changed during the watch, so some operations were not counted."
                    + " Watch again.");
        }
        return notes;
    }
}
