package io.mongowatch.model.collection;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Tuning;

/**
 * The sizes from which one collection's documents matter. They are thresholds of two detectors, which the sweep and
 * the ledger of sizes follow too. A size is infinite where its detector is turned off.
 */
public record SizeLimits(double growingBytes, double largeBytes, double criticalBytes) {
    public static final String GROWTH_KIND = "document_growth";
    public static final String LARGE_KIND = "large_document";

    public static final Threshold GROWING =
            new Threshold("min_size", BYTES, MIB, "Smaller documents are not followed.");
    public static final Threshold LARGE =
            new Threshold("min_size", BYTES, 8 * MIB, "Reported from this size. The sweep sees nothing under 1 MiB.");
    public static final Threshold CRITICAL =
            new Threshold("critical_size", BYTES, 15 * MIB, "Critical from this size.");

    public static SizeLimits of(Tuning tuning, Namespace namespace) {
        return new SizeLimits(
                limit(tuning, GROWTH_KIND, GROWING, namespace),
                limit(tuning, LARGE_KIND, LARGE, namespace),
                limit(tuning, LARGE_KIND, CRITICAL, namespace));
    }

    private static double limit(Tuning tuning, String kind, Threshold threshold, Namespace namespace) {
        return tuning.enabled(kind, namespace)
                ? tuning.threshold(kind, threshold, namespace)
                : Double.POSITIVE_INFINITY;
    }

    /** The least size that either detector cares about. */
    public double floorBytes() {
        return Math.min(growingBytes, largeBytes);
    }
}
