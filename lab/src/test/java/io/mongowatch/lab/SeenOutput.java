package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Http;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Collects the names that a running agent puts out, as lines of a name and its type: JSON fields, metrics and their labels, sources and detectors. A finding's fields go by the same names wherever it is listed, and its evidence and id go by its kind. */
final class SeenOutput {
    /** Objects whose keys are the user's own names. */
    private static final Pattern FREE_FORM =
            Pattern.compile("evidence\\..*|finding\\.chart\\.values|shard-key\\..*\\.(key|top_value)");

    private static final Pattern LABEL = Pattern.compile("(\\w+)=\"(?:[^\"\\\\]++|\\\\.)*+\"");

    private final Set<String> lines = ConcurrentHashMap.newKeySet();

    /** Reads each of the agent's routes once. */
    void read(AgentProcess agent) {
        json("findings", new JsonObject(agent.get("/api/v1/findings")));
        JsonObject status = agent.status();
        json("status", status);
        for (String list : List.of("sources", "detectors")) {
            Http.objects(status, list).forEach(row -> lines.add(list + "." + row.getString("name") + " listed"));
        }
        metrics(agent.get("/metrics"));
    }

    void json(String path, Object value) {
        lines.add(path + " " + type(value));
        if (FREE_FORM.matcher(path).matches()) {
            return;
        }
        if (value instanceof JsonArray array) {
            array.forEach(item -> json(path + "[]", item));
        } else if (value instanceof JsonObject object) {
            if (object.containsKey("evidence")) {
                finding(object);
            } else {
                fields(path, object);
            }
        }
    }

    void metrics(String scrape) {
        for (String line : scrape.lines().toList()) {
            if (line.startsWith("# TYPE ")) {
                lines.add(line.substring("# TYPE ".length()));
            } else if (!line.startsWith("#") && line.contains("{")) {
                String name = line.substring(0, line.indexOf('{'));
                LABEL.matcher(line).results().forEach(label -> lines.add(name + "{" + label.group(1) + "} label"));
            }
        }
    }

    /** Asserts that every line of a sample was seen. A line that starts with a question mark depends on timing or on the
     * server's version, so it is required only if its name was seen. */
    void assertOffersAllOf(String sample) {
        Set<String> names = lines.stream().map(SeenOutput::name).collect(Collectors.toSet());
        List<String> missing = ReleaseSample.lines(sample).stream()
                .filter(line -> !line.startsWith("?") || names.contains(name(line.substring(1))))
                .filter(line -> !lines.contains(line.replaceFirst("^\\?", "")))
                .toList();
        assertThat(missing)
                .as("what release 0.1.0 put out and this build did not, from " + sample)
                .isEmpty();
    }

    /** By kind of finding, the names of the evidence that has been seen. */
    Map<String, List<String>> evidence() {
        return lines.stream()
                .filter(line -> line.startsWith("evidence."))
                .map(line -> name(line).split("\\."))
                .collect(Collectors.groupingBy(
                        parts -> parts[1], Collectors.mapping(parts -> parts[2], Collectors.toList())));
    }

    private void finding(JsonObject finding) {
        String kind = finding.getString("kind");
        if (finding.containsKey("namespace")) {
            lines.add("id." + kind + "." + finding.getString("namespace") + " " + finding.getString("id"));
        }
        fields("evidence." + kind, finding.getJsonObject("evidence"));
        finding.getJsonObject("evidence_text").forEach(text -> json("finding.evidence_text.*", text.getValue()));
        fields("finding", finding.copy().put("evidence", new JsonObject()).put("evidence_text", new JsonObject()));
    }

    private void fields(String path, JsonObject object) {
        object.forEach(field -> json(path + "." + field.getKey(), field.getValue()));
    }

    private static String name(String line) {
        return line.substring(0, line.lastIndexOf(' '));
    }

    private static String type(@Nullable Object value) {
        if (value instanceof JsonObject) {
            return "object";
        }
        if (value instanceof JsonArray) {
            return "array";
        }
        if (value instanceof Number) {
            return "number";
        }
        return value == null ? "null" : value.getClass().getSimpleName().toLowerCase(Locale.ROOT);
    }
}
