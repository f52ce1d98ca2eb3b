package io.mongowatch.lab.generate;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Detectors;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Every generated file, by its path in the checkout. */
public final class Generated {
    private Generated() {}

    public static Map<String, String> files() {
        List<DetectorSpec> specs = Detectors.specs();
        Map<String, String> files = new TreeMap<>(Dashboards.files(specs));
        files.put("alerts/mongowatch.findings.yml", Rules.of(specs));
        files.put("alerts/tests/findings.yml", Rules.tests(specs));
        files.put("docs/detectors.md", References.detectors());
        files.put("docs/metrics.md", References.metrics(specs));
        files.put("docs/flags.md", References.flags());
        return files;
    }
}
