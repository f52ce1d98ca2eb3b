package io.mongowatch.model.collection;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import java.util.List;

/**
 * The field whose type changes in the most series, among the newest measurements of a time series.
 *
 * @param path empty if none was seen to change
 * @param types the names that {@code $type} gives, with all numbers as one
 */
public record ChangingField(Namespace namespace, String path, List<String> types) implements Answer {
    /** Asks for it. */
    public record Find(@Override Namespace subject) implements Probe {}
}
