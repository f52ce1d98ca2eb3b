package io.mongowatch.schedule;

/** Which query goes first while the budget is short. Every query has one, from the first to go to the last. */
public enum Priority {
    /** Keeps its pace while the cluster struggles: it never queues, and pays nothing for being slow. */
    RESERVED,
    /** Says whether the cluster is up, or catches something that will soon be gone. */
    URGENT,
    /** A poll's regular read. */
    ROUTINE,
    /** A read of many documents, which also draws on the {@link BackgroundBudget}. */
    BULK
}
