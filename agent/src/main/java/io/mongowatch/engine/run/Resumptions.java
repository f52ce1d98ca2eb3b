package io.mongowatch.engine.run;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Resumption;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.write.WriteBatch;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Carries out what a spec declares for the open findings that its detector, since it started, has no counts for. */
final class Resumptions {
    private final DetectorSpec spec;

    /** The open findings that this run of the detector has fired itself. The others are inherited. */
    private final Set<String> own = new HashSet<>();

    private long gapMillis = Long.MIN_VALUE / 2;

    Resumptions(DetectorSpec spec) {
        this.spec = spec;
    }

    void gap(long now) {
        if (spec.needs().contains(WriteBatch.class)) {
            gapMillis = now;
        }
    }

    /** Judges the open findings that the detector has not fired in this round. */
    void judge(List<Verdicts.Firing> firing, Assessment assessment) {
        if (spec.resumptions().isEmpty()) {
            return;
        }
        Set<String> fired = firing.stream().map(each -> each.diagnosis().id()).collect(Collectors.toSet());
        own.retainAll(assessment.findings().all().stream()
                .map(finding -> finding.diagnosis().id())
                .collect(Collectors.toSet()));
        own.addAll(fired);
        double watchedSeconds = Math.min(assessment.runningSeconds(), assessment.secondsSince(gapMillis));
        for (OpenFinding finding : assessment.findings().all()) {
            String id = finding.diagnosis().id();
            if (fired.contains(id) || !assessment.covers(finding.subject().namespace())) {
                continue;
            }
            for (Resumption resumption : spec.resumptions()) {
                Verdict verdict = resumption.of(finding, watchedSeconds, !own.contains(id), assessment);
                // Only the rule may call a subject clear.
                if (!verdict.equals(Verdict.CLEAR)) {
                    assessment.judge(finding.subject(), verdict);
                }
            }
        }
    }
}
