package io.mongowatch.parse.write;

/** Places a write on the agent's clock. */
public interface WriteTimes {
    /** The wall time is zero if the server gave none. */
    long atMillis(long wallMillis, long clusterTime);
}
