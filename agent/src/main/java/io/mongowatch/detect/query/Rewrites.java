package io.mongowatch.detect.query;

import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Evidence;
import io.mongowatch.model.operation.Pitfall;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import java.util.List;
import java.util.stream.Stream;

/** The cures that are a change to the query, and no index. */
final class Rewrites {
    private Rewrites() {}

    /** What makes a shape read too much with this plan, the weightiest first. */
    static List<Pitfall> of(Shape shape, Plan plan) {
        return Stream.of(Pitfall.values())
                .filter(pitfall ->
                        shape.has(pitfall) && (pitfall != Pitfall.SUMMARY || plan.kind() == Plan.Kind.COLLECTION_SCAN))
                .toList();
    }

    /** The end of a sentence that begins with how much is examined. */
    static String reason(Pitfall pitfall) {
        return switch (pitfall) {
            case JOIN_BY_EXPRESSION -> "because no index can answer the $expr";
            case UNANCHORED_REGEX -> "because an unanchored regex is tried on every key or document";
            case CASELESS_REGEX -> "because a regex that ignores case is tried on every key or document";
            case COMPUTED_FILTER -> "because the filter is computed for each of them";
            case LATE_MATCH -> "because a pipeline filters only after it has read the whole collection";
            case COUNT_OF_ALL -> "because a pipeline reads the whole collection to count it";
            case SUMMARY -> "because a pipeline reads the whole collection for a few figures";
            case SKIP -> "because paging by skip walks through all the earlier pages";
        };
    }

    static String cure(Pitfall pitfall, Shape shape) {
        return switch (pitfall) {
            case JOIN_BY_EXPRESSION ->
                "Rewrite the $lookup with localField and foreignField"
                        + (shape.equality().size() == 1
                                ? ": "
                                        + Evidence.Query.withoutMapKeys(
                                                Confirm.quote(shape.equality().get(0)))
                                : "")
                        + " in place of its $expr, since they can use an index and also match each element of an array."
                        + " Check first that no document lacks the local field, which would then match every null.";
            case UNANCHORED_REGEX ->
                "Anchor the regex with ^ and match its case, if a prefix will do, or search a text index for whole"
                        + " words. No further ordinary index helps it.";
            case CASELESS_REGEX ->
                "Keep a lower-case copy of the field and search that by an anchored regex without the i option, or"
                        + " compare whole values under a collation of strength 2. No further index helps it as it is.";
            case COMPUTED_FILTER ->
                "Rewrite the filter with plain operators on stored fields in place of $expr or $where, storing any"
                        + " value that it computes. Only then can an index serve it.";
            case LATE_MATCH ->
                "Begin the pipeline with a $match on stored fields, ahead of any $lookup, $unwind or $project, and"
                        + " index those fields.";
            case COUNT_OF_ALL ->
                "Call estimatedDocumentCount(), which reads no documents. It may be a little off after a crash, and on"
                        + " a sharded collection it counts orphans; for an exact figure keep a counter.";
            case SUMMARY ->
                "Compute the figures once and cache them, or keep running totals in a summary document, instead of"
                        + " reading the collection on each request. For a highest or lowest value, sort by an index"
                        + " and take one document.";
            case SKIP ->
                "Page by range instead of skip: ask for the documents after the last one shown, by the sorted field and"
                        + " _id. No index makes a long skip cheap.";
        };
    }
}
