package io.mongowatch.model;

import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * A job that the user has announced. A part that is empty or null matches anything.
 *
 * @param upTo the greatest size that is expected, in the unit of the kind's size
 */
public record Expectation(
        String kind,
        @Nullable NamespacePattern pattern,
        String appName,
        String user,
        Timetable timetable,
        OptionalDouble upTo,
        String reason) {}
