package io.mongowatch.history;

import io.mongowatch.model.Labelled;
import java.util.Map;

/**
 * Which load to sum, over a span of the wall clock.
 *
 * @param filters the one value that each of some dimensions must have
 */
public record LoadQuery(long sinceMillis, long untilMillis, Dimension by, Map<Dimension, String> filters) {
    /** What load can be cut by. */
    public enum Dimension implements Labelled {
        WAIT,
        SHAPE,
        APP,
        MEMBER,
        NAMESPACE
    }
}
