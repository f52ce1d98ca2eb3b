package io.mongowatch.model.member;

import io.mongowatch.model.Observation;

/**
 * One data-bearing member's {@code serverStatus}.
 *
 * @param historyStoreBytes the live size where the server reports one, else the file's
 */
public record MemberStatus(
        long atMillis,
        String shard,
        String member,
        boolean primary,
        double uptimeSeconds,
        Load load,
        double historyStoreBytes,
        Oplog oplog,
        Memory memory,
        Files files)
        implements Observation {
    /** Counters of work done. */
    public record Load(double operations, double cpuSeconds, double ttlDeletes) {}

    /** The oplog. Until it has wrapped, its window is merely its age. */
    public record Oplog(double windowSeconds, double maxBytes, boolean wrapped) {}

    /** Memory of the process. The limit is the container's where there is one. */
    public record Memory(
            double residentBytes,
            double limitBytes,
            double cacheBytes,
            double bucketCatalogBytes,
            double connections) {}

    /** What the number of collections costs. */
    public record Files(
            double collections, double dataHandles, double open, double openLimit, double checkpointSeconds) {}
}
