package io.mongowatch.lab.diagnose;

import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How one trial went.
 *
 * @param truths none for a look-alike
 * @param innocents the applications that only did their usual work
 * @param harm how many times as long the worst hit of those took; 1 if none was harmed
 * @param baselineCulprit whom the slow log blames
 */
public record Outcome(
        String trouble,
        long onsetMillis,
        List<Truth> truths,
        List<String> innocents,
        double harm,
        Optional<JsonObject> finding,
        double seconds,
        String baselineCulprit) {
    static final String HEADER = """
            | Trial | Harm | Truth | Said | After, s | Result | Slow log's culprit |
            |---|---|---|---|---|---|---|""";

    private static final List<String> PREFIXES = List.of("", "second_");

    /** A fault counts only if a client measured harm, and a look-alike only if none did. */
    public boolean counts() {
        return (harm > 1) != truths.isEmpty();
    }

    public boolean isRight() {
        return truths.isEmpty()
                ? finding.isEmpty()
                : finding.filter(said -> tellsAll(said, truths)).isPresent();
    }

    /** One fault must be the first explanation. */
    static boolean tellsAll(JsonObject finding, List<Truth> truths) {
        return truths.stream()
                .allMatch(truth -> PREFIXES.stream()
                        .limit(truths.size())
                        .anyMatch(prefix -> truth.isToldBy(finding.getJsonObject("evidence"), prefix)));
    }

    boolean blamesAVictim() {
        return PREFIXES.stream().anyMatch(prefix -> isVictim(said(prefix + "app_name")));
    }

    boolean baselineBlamesAVictim() {
        return isVictim(baselineCulprit);
    }

    boolean namesTheCulprit() {
        return finding.isPresent() && isCulprit(said("app_name"));
    }

    boolean baselineNamesTheCulprit() {
        return isCulprit(baselineCulprit);
    }

    private boolean isCulprit(String application) {
        return truths.stream().anyMatch(truth -> truth.culprit().equals(application));
    }

    private boolean isVictim(String application) {
        return innocents.contains(application) && !isCulprit(application);
    }

    private String said(String name) {
        return finding.map(said -> said.getJsonObject("evidence").getString(name, ""))
                .orElse("");
    }

    /** Whether the first explanation has the cause of a fault that there was. */
    boolean namesTheCause() {
        return truths.stream().anyMatch(truth -> said("cause").matches(truth.cause()));
    }

    boolean namesAnotherCause() {
        return !namesTheCause() && !List.of("", "unexplained").contains(said("cause"));
    }

    String truthWords() {
        return truths.stream()
                .map(Truth::toString)
                .collect(Collectors.joining("; "))
                .replace("|", " or ");
    }

    String saidWords() {
        return PREFIXES.stream()
                .map(prefix -> Stream.of("bottleneck", "cause", "app_name")
                        .map(name -> said(prefix + name))
                        .filter(text -> !text.isEmpty())
                        .collect(Collectors.joining(", ")))
                .filter(text -> !text.isEmpty())
                .collect(Collectors.joining("; "));
    }

    /** A row under {@link #HEADER}. */
    public String row() {
        return String.format(
                Locale.ROOT,
                "| %s | %s | %s | %s | %s | %s | %s |",
                trouble,
                harm > 1 ? Math.round(harm) + " times" : "none",
                truthWords(),
                saidWords(),
                finding.isPresent() ? Math.round(seconds) : "",
                !counts() ? "void" : isRight() ? "right" : blamesAVictim() ? "VICTIM BLAMED" : "MISSED",
                truths.isEmpty()
                        ? ""
                        : baselineBlamesAVictim() ? "a victim" : baselineNamesTheCulprit() ? "right" : "missed");
    }
}
