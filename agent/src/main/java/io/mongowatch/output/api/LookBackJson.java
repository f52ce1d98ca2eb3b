package io.mongowatch.output.api;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.lifecycle.PastReport;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** How far {@code check --since} looked back, and with which detectors. */
public record LookBackJson(
        String since,
        String reachedAt,
        Map<String, String> reachedAtByStream,
        String feed,
        long writes,
        List<String> detectors,
        List<String> cannotLookBack,
        List<String> notes) {
    static LookBackJson of(PastReport past, List<DetectorSpec> specs) {
        Map<String, String> reached = new TreeMap<>();
        past.reached().forEach((stream, at) -> reached.put(stream, at.toString()));
        return new LookBackJson(
                past.since().toString(),
                past.reachedByAll().toString(),
                reached,
                past.oplog() ? "oplog" : "change_streams",
                past.writes(),
                kinds(specs, true),
                kinds(specs, false),
                past.notes());
    }

    public static List<String> kinds(List<DetectorSpec> specs, boolean lookingBack) {
        return specs.stream()
                .filter(spec -> lookingBack == (spec.past() != DetectorSpec.Past.UNSEEN))
                .map(DetectorSpec::kind)
                .toList();
    }
}
