package io.mongowatch.output.alert;

import io.mongowatch.json.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The alerts that an earlier agent left in one Alertmanager, for findings that this agent has only known muted. They
 * would expire as if mended unless they were sent again, and sending one that is not there would open it.
 */
final class InheritedAlerts {
    /** By the place of an alert that was asked about, the full labels of those that were open there. */
    private final Map<List<String>, List<Map<String, String>>> answers = new HashMap<>();

    private record OpenJson(Map<String, String> labels) {}

    /** The name of one of these alerts about which Alertmanager has not been asked. */
    Optional<String> unasked(List<Alerts.Alert> presumed) {
        return presumed.stream()
                .filter(alert -> !answers.containsKey(placeOf(alert.labels())))
                .map(Alerts.Alert::name)
                .findFirst();
    }

    /** Takes Alertmanager's list of its open alerts of that name. */
    void answered(String name, List<Alerts.Alert> presumed, String json) {
        List<Map<String, String>> open = Stream.of(Json.read(json, OpenJson[].class))
                .map(OpenJson::labels)
                .toList();
        presumed.stream()
                .filter(alert -> alert.name().equals(name))
                .map(alert -> placeOf(alert.labels()))
                .forEach(place -> answers.putIfAbsent(
                        place,
                        open.stream()
                                .filter(labels -> placeOf(labels).equals(place))
                                .toList()));
    }

    /** The alert under the labels of each that is open in its place. */
    Stream<Alerts.Alert> wordedAs(Alerts.Alert alert) {
        return answers.getOrDefault(placeOf(alert.labels()), List.of()).stream()
                .map(labels -> new Alerts.Alert(labels, alert.annotations(), alert.startsAt()));
    }

    void keepOnly(List<Alerts.Alert> presumed) {
        answers.keySet()
                .retainAll(
                        presumed.stream().map(alert -> placeOf(alert.labels())).toList());
    }

    private static List<String> placeOf(Map<String, String> labels) {
        return Stream.concat(Stream.of("cluster"), AlertGroup.LABELS.stream())
                .map(name -> labels.getOrDefault(name, ""))
                .toList();
    }
}
