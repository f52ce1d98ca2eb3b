package io.mongowatch.model.load;

/** A figure of a member or its host. Times are in seconds. */
public enum Vital {
    PROCESS_CPU,
    HOST_BUSY,
    /** The busy and the idle time of all cores. */
    HOST_TIME,
    /** The time in which some task on the host waited for a core. */
    CPU_PRESSURE,
    IO_PRESSURE,
    /** The time in which a disk had work, summed over the host's disks. */
    DISK_BUSY,
    TICKET_WAIT,
    CACHE_BYTES_READ,
    PAGE_READS,
    PAGE_READ_TIME,
    /** The time in which operations made room in the cache, or waited for it. */
    EVICTION_TIME,
    JOURNAL_BYTES,
    DOCUMENTS_EXAMINED,
    KEYS_EXAMINED,
    DOCUMENTS_RETURNED,
    COLLECTION_SCANS,
    /** Finds, aggregations and counts. Unlike all reads, they leave out the other members' copying of the oplog. */
    QUERIES,
    INSERTS_TRIED,
    DOCUMENTS_INSERTED,
    DOCUMENTS_CHANGED,
    /** Those of the changed documents that the TTL monitor deleted. */
    DOCUMENTS_EXPIRED,
    /** The time in which plans were raced against each other. */
    PLANNING_TIME,
    CONNECTIONS_MADE,
    ERRORS,
    WRITE_CONFLICTS,
    TRANSACTIONS_ABORTED,
    CURSORS_TIMED_OUT,

    CORES,
    CACHE_BYTES,
    /** Of reads or of writes, whichever has fewer. */
    TICKETS_FREE,
    IDLE_CURSORS,
    COLLECTIONS;

    /** Whether it only rises, so that it is the difference between two readings that tells something. */
    public boolean isCounter() {
        return compareTo(CORES) < 0;
    }
}
