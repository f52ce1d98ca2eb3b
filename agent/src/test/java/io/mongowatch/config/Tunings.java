package io.mongowatch.config;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.model.Tuning;
import java.nio.file.Path;
import java.util.List;

/** Settings for the tests of other packages, written as users write them. */
public final class Tunings {
    private Tunings() {}

    public static Tuning of(String yaml, List<DetectorSpec> specs) {
        SettingsFile file = new SettingsFile(YamlNode.parse(Path.of("settings.yml"), yaml), specs);
        return file.tuning(file.streamMode());
    }
}
