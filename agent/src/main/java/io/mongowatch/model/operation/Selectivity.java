package io.mongowatch.model.operation;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import java.util.List;
import java.util.Map;

/** What a sample of a collection's documents says of some shapes. It holds counts and sizes, and no values. */
public record Selectivity(
        long atMillis, Find find, Map<Shape, Estimate> shapes, Map<String, Values> paths, IndexCheck.Sample sample)
        implements Answer {
    /**
     * Asks for it.
     *
     * @param unchecked the paths in which arrays have not been sought yet
     */
    public record Find(@Override Namespace subject, List<Shape> shapes, List<String> unchecked) implements Probe {}

    /**
     * How far one shape's tests narrow a search.
     *
     * @param shares the part of the documents that passes the test of each path
     * @param together how many times as many pass all its equalities as would if the paths were independent
     * @param limit after how many matches it stops; zero if it wants all
     */
    public record Estimate(Map<String, Double> shares, double together, double limit) {}

    /**
     * What one path holds.
     *
     * @param share the part of the documents that has one value, for a value that is drawn as often as it occurs
     * @param perDocument how many values a document has there, which is over one for an array
     */
    public record Values(double share, double bytes, double perDocument) {}
}
