package io.mongowatch.lab.diagnose;

import io.mongowatch.lab.cluster.Node;
import io.vertx.core.json.JsonObject;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What the agent is compared with: blame the costliest shape in the slow log. */
final class SlowLogBaseline {
    private SlowLogBaseline() {}

    /** The application of that shape, or empty if no application's operation was logged since the onset. */
    static String culprit(List<Node> members, long onsetMillis) {
        return members.stream()
                .flatMap(member -> member.process().output().lines())
                .filter(line -> line.contains("\"id\":51803") && line.endsWith("}"))
                .map(JsonObject::new)
                .filter(line -> millisOf(line) >= onsetMillis)
                .map(line -> line.getJsonObject("attr"))
                .filter(run ->
                        !List.of("", "mongowatch", "lab-shop", "OplogFetcher").contains(run.getString("appName", "")))
                .collect(Collectors.groupingBy(
                        run -> List.of(run.getString("appName"), run.getString("ns"), run.getString("queryHash", "")),
                        Collectors.summingDouble(run -> run.getDouble("durationMillis"))))
                .entrySet()
                .stream()
                .max(Map.Entry.comparingByValue())
                .map(costliest -> costliest.getKey().get(0))
                .orElse("");
    }

    private static long millisOf(JsonObject line) {
        return OffsetDateTime.parse(line.getJsonObject("t").getString("$date"))
                .toInstant()
                .toEpochMilli();
    }
}
