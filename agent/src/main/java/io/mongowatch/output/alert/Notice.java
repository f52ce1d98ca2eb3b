package io.mongowatch.output.alert;

import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Minutes;
import io.mongowatch.model.Printable;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What a notification says about one alert. Both paths deliver these texts as the alert's annotations. They hold no
 * user values.
 *
 * @param deadline when the limit is reached, or empty
 * @param action the first sentence of the remedy
 * @param outcome why the alert has ended; empty while it fires
 */
public record Notice(
        String title,
        String summary,
        String description,
        String application,
        String deadline,
        String action,
        String outcome) {
    public static final List<String> NAMES =
            List.of("title", "summary", "description", "application", "deadline", "action", "outcome");

    /** Some stores of metrics refuse a label of over 2,048 bytes. */
    private static final int MAX_CODE_POINTS = 900;

    private static final Pattern SENTENCE_END = Pattern.compile("(?<=\\.) (?=[A-Z])");

    static Notice of(AlertGroup group, String kindTitle, Snapshot snapshot) {
        Finding worst = group.worst();
        Diagnosis diagnosis = worst.diagnosis();
        String application = diagnosis.get(EvidenceKeys.APP_NAME).orElse("");
        String deadline = diagnosis
                .get(EvidenceKeys.SECONDS_TO_LIMIT)
                .filter(seconds -> seconds > 0)
                .map(seconds -> Minutes.format(snapshot.at().plusSeconds(Math.round(seconds))))
                .orElse("");
        String summary = standing(group) + worst.summary();
        String description = summary
                + (group.alerting() > 1 ? " There are " + group.alerting() + " such findings." : "")
                + (group.causedBy().isEmpty() ? "" : " Likely cause: " + group.causedBy() + ".")
                + (application.isEmpty() ? "" : " Application: " + application + ".")
                + (deadline.isEmpty() ? "" : " Deadline: " + deadline + ".")
                + " " + diagnosis.remedy();
        String title = kindTitle + " in " + snapshot.cluster()
                + (diagnosis.namespace() == null ? "" : ", " + diagnosis.namespace())
                + (diagnosis.shard().isEmpty() ? "" : " on " + diagnosis.shard());
        return new Notice(
                fit(title),
                fit(snapshot.cluster() + ": " + summary),
                fit(description),
                fit(application),
                deadline,
                fit(SENTENCE_END.split(diagnosis.remedy(), 2)[0]),
                "");
    }

    /** Whoever muted it must be told why it notifies all the same, or that it is only a reminder. */
    private static String standing(AlertGroup group) {
        Alerting.Outgrown outgrown = group.worst().alerting().outgrown();
        if (group.isHeld()) {
            return "Muted, not mended. ";
        }
        return outgrown == null ? "" : outgrown.sentence() + " ";
    }

    private static String fit(String text) {
        return Printable.cut(Printable.of(text), MAX_CODE_POINTS, "…");
    }

    /** What is left to say once the alert has ended. It has no deadline, and asks for no action. */
    Notice ended(String how) {
        return new Notice(title, summary, fit(how), application, "", "", fit(how));
    }

    /** In the order of {@link #NAMES}. */
    public List<String> texts() {
        return List.of(title, summary, description, application, deadline, action, outcome);
    }
}
