package io.mongowatch.lab.cluster;

import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/** Keeps a way to describe each agent that the lab has started, so that a failure can show what the agents saw. */
public final class AgentReports {
    private static final int LOG_LINES = 40;
    private static final List<Report> REPORTS = new CopyOnWriteArrayList<>();

    /** One agent, and the thread that started it. Its status is read when the text is asked for. */
    public record Report(Thread starter, String title, ChildProcess process, Supplier<String> status) {
        public String text() {
            return "==== mongowatch " + title + "\n" + status.get() + "-- the end of its log\n"
                    + tail(process.output());
        }
    }

    private AgentReports() {}

    static void add(String title, ChildProcess process, Supplier<String> status) {
        REPORTS.add(new Report(Thread.currentThread(), title, process, status));
    }

    public static int count() {
        return REPORTS.size();
    }

    /** Those that were started after the count was taken, oldest first. */
    public static List<Report> since(int count) {
        return REPORTS.stream().skip(count).toList();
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
