package io.mongowatch.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.config.Settings;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.output.CheckResult;
import io.mongowatch.output.api.FleetJson;
import io.mongowatch.output.report.AuditReport;
import io.mongowatch.output.report.TextReport;
import java.util.Comparator;
import java.util.List;

/** The {@code check} command: watches every cluster for a while, and writes one report. */
final class Check {
    /** From the least grave, as within one cluster. */
    private static final List<Integer> EXIT_CODES = List.of(0, 1, Main.FAILED, 2);

    private final Settings settings;
    private final CheckOptions options;
    private final boolean terminal = isTerminal();

    Check(Settings settings, CheckOptions options) {
        this.settings = settings;
        this.options = options;
    }

    /** Returns the exit code. */
    int run() {
        Host host = new Host(settings);
        AgentLoop.checkAccess(host.vertx, settings);
        List<ClusterCheck> checks = settings.watched().stream()
                .map(cluster -> new ClusterCheck(host, cluster, options, settings.isFleet(), terminal))
                .toList();
        checks.forEach(check -> check.start(host));
        int code = checks.stream()
                .map(ClusterCheck::finish)
                .max(Comparator.comparingInt(EXIT_CODES::indexOf))
                .orElseThrow();
        if (checks.stream().anyMatch(ClusterCheck::hasReachedCluster) || options.format() == CheckOptions.Format.JSON) {
            List<ClusterCheck> ordered = checks.stream()
                    .sorted(Comparator.comparing(check -> check.result().snapshot(), Snapshot.WORST_FIRST))
                    .toList();
            System.out.writeBytes(report(ordered).getBytes(UTF_8));
            System.out.flush();
        }
        return code;
    }

    private String report(List<ClusterCheck> checks) {
        List<CheckResult> results = checks.stream().map(ClusterCheck::result).toList();
        boolean colour = terminal && System.getenv("NO_COLOR") == null;
        return switch (options.format()) {
            case TEXT ->
                settings.isFleet() ? TextReport.ofFleet(results, colour) : TextReport.of(results.get(0), colour);
            case JSON ->
                settings.isFleet()
                        ? FleetJson.check(checks.stream()
                                .map(check -> new FleetJson.Checked(check.json(), check.result()))
                                .toList())
                        : checks.get(0).json().check(results.get(0));
            case HTML -> AuditReport.html(results);
            case MARKDOWN -> AuditReport.markdown(results);
        };
    }

    @SuppressWarnings("SystemConsoleNull") // The property makes JDK 22 to 24 answer as the others do.
    static boolean isTerminal() {
        System.setProperty("jdk.console", "java.base");
        return System.console() != null;
    }
}
