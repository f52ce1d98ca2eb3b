package io.mongowatch.model.collection;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import java.util.Map;

/**
 * The shape of a random sample of one collection.
 *
 * @param types for each path, how many documents hold each BSON type there
 * @param versions how many documents carry each schema version; the key {@code none} counts those without
 * @param violations how many break the validator; NaN if there is no validator in force
 * @param validationAction what the server does about a violation
 * @param validationLevel which updates the server checks
 */
public record ShapeSample(
        long atMillis,
        Namespace namespace,
        int size,
        Map<String, Map<String, Integer>> types,
        String versionField,
        Map<String, Integer> versions,
        double violations,
        String validationAction,
        String validationLevel)
        implements Observation {}
