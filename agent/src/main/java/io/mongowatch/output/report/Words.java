package io.mongowatch.output.report;

import static io.mongowatch.model.Unit.COUNT;
import static java.util.stream.Collectors.toUnmodifiableMap;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Detectors;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.output.EvidenceWords;
import java.util.Map;
import java.util.Optional;

/** The phrases that the reports share. */
public final class Words {
    static final Map<String, DetectorSpec> SPECS =
            Detectors.specs().stream().collect(toUnmodifiableMap(DetectorSpec::kind, spec -> spec));

    private Words() {}

    public static String title(String kind) {
        DetectorSpec spec = SPECS.get(kind);
        return spec == null ? EvidenceWords.words(kind) : spec.title();
    }

    /** What the size of a finding of this kind is a measure of. Empty if it has no size. */
    public static Optional<String> measure(String kind) {
        return Optional.ofNullable(SPECS.get(kind)).map(DetectorSpec::size).map(key -> EvidenceWords.label(key.name()));
    }

    /** What a finding is, and where. */
    public static String heading(Diagnosis diagnosis) {
        if (diagnosis.namespace() != null) {
            return title(diagnosis.kind()) + " in " + diagnosis.namespace();
        }
        return title(diagnosis.kind()) + (diagnosis.shard().isEmpty() ? "" : " on " + diagnosis.shard());
    }

    public static String counted(long count, String noun) {
        return counted(count, noun, noun + "s");
    }

    static String counted(long count, String one, String several) {
        return COUNT.format((double) count) + " " + (count == 1 ? one : several);
    }

    /** A reason may or may not come with its full stop. */
    static String sentence(String text) {
        return text.endsWith(".") ? text : text + ".";
    }
}
