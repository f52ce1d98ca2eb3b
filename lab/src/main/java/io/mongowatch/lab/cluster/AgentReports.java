package io.mongowatch.lab.cluster;

import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/** Keeps a way to describe each agent that the lab has started, so that a failure can show what the agents saw. */
public final class AgentReports {
    private static final int LOG_LINES = 40;
    private static final List<Supplier<String>> REPORTS = new CopyOnWriteArrayList<>();

    private AgentReports() {}

    static void add(String title, ChildProcess process, Supplier<String> status) {
        REPORTS.add(() ->
                "==== mongowatch " + title + "\n" + status.get() + "-- the end of its log\n" + tail(process.output()));
    }

    /** One for each agent, oldest first. A report is written when it is asked for. */
    public static List<Supplier<String>> all() {
        return List.copyOf(REPORTS);
    }

    /** The role, each source and detector, and the findings, a line each. */
    static String describe(JsonObject status, List<JsonObject> findings) {
        StringBuilder text =
                new StringBuilder("role " + status.getString("role") + ", up " + status.getBoolean("up") + "\n");
        for (String list : List.of("sources", "detectors")) {
            text.append("-- ").append(list).append('\n');
            Http.objects(status, list).forEach(row -> text.append(row.encode()).append('\n'));
        }
        text.append("-- findings\n");
        findings.forEach(
                finding -> text.append(finding.getString("kind") + ": " + finding.getString("summary") + "\n"));
        return text.toString();
    }

    private static String tail(String log) {
        List<String> lines = log.lines().toList();
        return String.join("\n", lines.subList(Math.max(0, lines.size() - LOG_LINES), lines.size()));
    }
}
