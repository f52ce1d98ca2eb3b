package io.mongowatch.lab.libraries;

import static java.util.stream.Collectors.joining;

import io.mongowatch.lab.libraries.Use.Fault;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/** What the agent listed during a run, and what it alerted on. */
final class Sightings {
    private final Map<String, JsonObject> listed = new LinkedHashMap<>();
    private final Map<String, JsonObject> alerted = new LinkedHashMap<>();
    private final Map<String, Long> firstAlertSeconds = new HashMap<>();
    private final Set<Fault> named = new HashSet<>();

    void add(List<JsonObject> findings, long seconds) {
        for (JsonObject finding : findings) {
            String id = finding.getString("id");
            listed.put(id, finding);
            if (finding.getBoolean("alerting")) {
                alerted.putIfAbsent(id, finding);
                firstAlertSeconds.putIfAbsent(id, seconds);
                Workload.USES.forEach(use -> use.faults().stream()
                        .filter(fault -> use.names(fault, finding))
                        .forEach(named::add));
            }
        }
    }

    /** Alerts on a healthy database, and on the cluster at large unless they are put down to a misuse. */
    List<String> falseAlerts() {
        return alerted.values().stream()
                .filter(finding -> finding.containsKey("namespace") ? !isOnMisuse(finding) : !isCausedByMisuse(finding))
                .map(Sightings::describe)
                .toList();
    }

    private static boolean isOnMisuse(JsonObject finding) {
        return Workload.USES.stream().anyMatch(use -> !use.isHealthy() && use.owns(finding));
    }

    private boolean isCausedByMisuse(JsonObject finding) {
        JsonObject cause =
                listed.get(finding.getJsonObject("caused_by", new JsonObject()).getString("id"));
        return cause != null && isOnMisuse(cause);
    }

    /** The faults that no alert has named, each with what was listed for its database. */
    List<String> misses() {
        return Workload.USES.stream()
                .flatMap(use -> use.faults().stream()
                        .filter(fault -> !named.contains(fault))
                        .map(fault -> use.name() + ": " + fault + ", but it listed "
                                + listed.values().stream()
                                        .filter(use::owns)
                                        .map(Sightings::describe)
                                        .toList()))
                .toList();
    }

    private static String describe(JsonObject finding) {
        JsonObject brief = finding.copy();
        List.of("chart", "evidence_text", "confirm", "remedy", "runbook_url", "url")
                .forEach(brief::remove);
        return brief.encode();
    }

    String table() {
        StringBuilder table = new StringBuilder(row("library", "version", "use", "listed", "alerted"));
        for (Use use : Workload.USES) {
            String title = (use.isHealthy() ? "" : "MISUSE: ") + use.title();
            table.append(row(use.library().title, use.library().version(), title, use::owns));
        }
        Predicate<JsonObject> unowned = finding -> Workload.USES.stream().noneMatch(use -> use.owns(finding));
        return table.append(row("", "", "the cluster at large", unowned)).toString();
    }

    private String row(String library, String version, String use, Predicate<JsonObject> owned) {
        return row(
                library,
                version,
                use,
                cell(listed, owned, finding -> " (" + finding.getString("severity") + ")"),
                cell(alerted, owned, finding -> " at " + firstAlertSeconds.get(finding.getString("id")) + " s"));
    }

    private static String row(String library, String version, String use, String listed, String alerted) {
        return String.format("%-15s%-8s%-45s%-55s %s%n", library, version, use, listed, alerted);
    }

    private static String cell(
            Map<String, JsonObject> findings, Predicate<JsonObject> owned, Function<JsonObject, String> detail) {
        String cell = findings.values().stream()
                .filter(owned)
                .map(finding -> finding.getString("kind") + detail.apply(finding))
                .distinct()
                .collect(joining(", "));
        return cell.isEmpty() ? "-" : cell;
    }
}
