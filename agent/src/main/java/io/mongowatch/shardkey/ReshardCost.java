package io.mongowatch.shardkey;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.write.Write;

/** A rough estimate of what a reshard takes. It rests on an assumed pace, since nothing is copied to measure one. */
record ReshardCost(double seconds, double oplogBytesPerShard, double diskBytes) {
    private static final double DISK_FACTOR = 1.2;
    private static final double BYTES_A_SECOND = 10.0 * MIB;
    private static final double DOCUMENTS_A_SECOND = 10_000;
    private static final double SERVERS_MINIMUM_SECONDS = 300;

    static final String METHOD = "That assumes that each shard copies " + BYTES.format(BYTES_A_SECOND)
            + " of data and indexes, or " + COUNT.format(DOCUMENTS_A_SECOND)
            + " documents, a second, and logs each document once. The server takes five minutes at least.";

    static ReshardCost of(SampledDocuments sample, int shards) {
        double copying = Math.max(
                (sample.sizeBytes() + sample.indexBytes()) / BYTES_A_SECOND, sample.documents() / DOCUMENTS_A_SECOND);
        return new ReshardCost(
                Math.max(SERVERS_MINIMUM_SECONDS, copying / shards),
                (sample.sizeBytes() + Write.OPLOG_ENVELOPE_BYTES * sample.documents()) / shards,
                DISK_FACTOR * (sample.sizeBytes() + sample.indexBytes()));
    }
}
