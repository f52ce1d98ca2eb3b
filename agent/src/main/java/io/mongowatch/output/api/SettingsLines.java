package io.mongowatch.output.api;

import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Printable;
import org.jspecify.annotations.Nullable;

/**
 * The lines of the settings file that would quieten a finding.
 *
 * @param expect null where no rule could excuse it
 */
record SettingsLines(String mute, @Nullable String expect) {
    static SettingsLines of(Finding finding) {
        Diagnosis diagnosis = finding.diagnosis();
        // The same lines in place of a mute that has been outgrown would change nothing.
        Alerting.Outgrown outgrown = finding.alerting().outgrown();
        String again = outgrown == null ? "" : " again, after it got worse at " + outgrown.at();
        String mute = "mute:\n  - id: " + quoted(finding.id()) + "\n    until: worse\n    reason: "
                + quoted("accepted " + finding.kind().replace('_', ' ') + again) + "\n";
        if (!finding.isExcusable()) {
            return new SettingsLines(mute, null);
        }
        return new SettingsLines(
                mute,
                "expect:\n  - kind: " + finding.kind() + "\n"
                        + (diagnosis.namespace() == null
                                ? ""
                                : "    namespace: " + quoted(String.valueOf(diagnosis.namespace())) + "\n")
                        + diagnosis
                                .get(EvidenceKeys.APP_NAME)
                                .map(name -> "    app_name: " + quoted(name) + "\n")
                                .orElse("")
                        + "    reason: \"a planned job\"\n");
    }

    /** YAML reads the same escapes as JavaScript. */
    private static String quoted(String text) {
        return Printable.quoted(text, '"');
    }
}
