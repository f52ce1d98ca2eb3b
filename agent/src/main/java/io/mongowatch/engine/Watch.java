package io.mongowatch.engine;

/**
 * For how long the cluster has been watched, over all runs of the agent.
 *
 * @param lastMillis when it last was, on the wall clock; zero if never
 */
public record Watch(double seconds, long lastMillis) {
    public static final Watch NONE = new Watch(0, 0);
}
