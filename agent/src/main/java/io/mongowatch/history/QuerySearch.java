package io.mongowatch.history;

import java.util.OptionalLong;

/**
 * Which shapes to list, over a span of the wall clock. An empty text asks for any.
 *
 * @param againstMillis the end of an earlier span of the same length, to compare with
 * @param text a part of the shape, its collection or an application's name, in any letter case
 * @param shapeId that of one shape, which then comes with its chart
 */
public record QuerySearch(
        long sinceMillis,
        long untilMillis,
        OptionalLong againstMillis,
        String namespace,
        String text,
        String shapeId,
        int limit) {}
