package io.mongowatch.engine;

import io.mongowatch.detect.Detector;
import io.mongowatch.model.Source;
import io.mongowatch.model.Tuning;
import java.util.List;
import java.util.function.Supplier;

/**
 * What an engine is made of.
 *
 * @param detectors makers of detectors, since one that fails is replaced
 * @param tuning the settings as they are now, which a reload changes
 * @param past whether it judges a replay
 */
public record EngineSettings(
        String cluster,
        boolean redact,
        List<Source> sources,
        List<Supplier<Detector>> detectors,
        Supplier<Tuning> tuning,
        boolean past) {
    /** Those of an engine that watches the present. */
    public EngineSettings(
            String cluster,
            boolean redact,
            List<Source> sources,
            List<Supplier<Detector>> detectors,
            Supplier<Tuning> tuning) {
        this(cluster, redact, sources, detectors, tuning, false);
    }
}
