package io.mongowatch.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.config.Settings;
import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.view.CollectionView;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Identity;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Tuning;
import io.mongowatch.output.CheckResult;
import io.mongowatch.output.Links;
import io.mongowatch.output.api.JsonReport;
import io.mongowatch.output.report.AuditReport;
import io.mongowatch.output.report.TextReport;
import io.mongowatch.source.AgentSources;
import io.mongowatch.source.Examination;
import io.vertx.core.Vertx;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** The {@code check} command: watches for a while as a guest, unseen by running agents, and reports. */
final class Check {
    private static final double BUDGET_FACTOR = 3;
    private static final double BACKGROUND_FACTOR = 10;
    private static final int LOGGED_EVERY_SECONDS = 10;

    private final Settings settings;
    private final CheckOptions options;
    private final Allowance allowance;
    private final boolean terminal = isTerminal();
    private final CompletableFuture<CheckResult> result = new CompletableFuture<>();
    private final Vertx vertx = EventLoops.start();
    private final AgentLoop loop;
    private final CheckRun run;

    Check(Settings settings, CheckOptions options) {
        this.settings = settings;
        this.options = options;
        Allowance usual = settings.tuning().allowance();
        allowance = new Allowance(
                usual.queriesPerSecond() * BUDGET_FACTOR,
                usual.backgroundShare() * BACKGROUND_FACTOR,
                usual.backgroundBytesPerSecond() * BACKGROUND_FACTOR);
        Tuning tuning = settings.tuning().with(allowance);
        loop = new AgentLoop(
                vertx,
                settings,
                () -> tuning,
                AgentSources.Participation.GUEST,
                options.untilDone() ? Examination.Effort.AUDIT : Examination.Effort.CHECK,
                new Identity("check", ""),
                null,
                this::progress);
        run = new CheckRun(options, loop);
    }

    /** Returns the exit code. */
    int run() {
        if (options.untilDone()) {
            System.err.println("Examining every collection, with " + CheckResult.describe(allowance) + ".");
        }
        EventLoops.deployUntilExit(vertx, loop);
        CheckResult found = result.join();
        Snapshot snapshot = found.snapshot();
        System.err.print(terminal ? "\r\033[K" : "");
        if (!CheckRun.isReadable(snapshot)) {
            System.err.println("mongowatch: cannot read the cluster: "
                    + Printable.of(snapshot.sources().stream()
                            .filter(source -> source.state() == CheckStatus.State.BLIND)
                            .map(CheckStatus::reason)
                            .findFirst()
                            .orElse("no answer in time")));
        }
        CheckExit exit = CheckExit.of(
                snapshot.findings().stream().map(Finding::severity).collect(Collectors.toSet()),
                snapshot.sources(),
                snapshot.detectors(),
                !CheckRun.isReadable(snapshot) || run.wasCutShort(),
                options.failOnUnknown() && found.hasUnknown());
        if (CheckRun.isReadable(snapshot) && !exit.unseen().isEmpty()) {
            System.err.println("mongowatch: the check is incomplete. Out of sight: " + Printable.of(exit.unseen()));
        }
        if (run.wasCutShort()) {
            System.err.println(
                    "mongowatch: the audit was cut short, because the collections could not be listed for a minute");
        }
        if (run.hasReachedCluster() || options.format() == CheckOptions.Format.JSON) {
            System.out.writeBytes(report(found).getBytes(UTF_8));
            System.out.flush();
        }
        return exit.code();
    }

    private String report(CheckResult found) {
        return switch (options.format()) {
            case TEXT -> TextReport.of(found, terminal && System.getenv("NO_COLOR") == null);
            case JSON ->
                new JsonReport(
                                new Links(settings.externalUrl(), settings.grafanaUrl()),
                                Detectors.specs(),
                                settings.redact())
                        .check(found);
            case HTML -> AuditReport.html(found);
            case MARKDOWN -> AuditReport.markdown(found);
        };
    }

    @SuppressWarnings("SystemConsoleNull") // The property makes JDK 22 to 24 answer as the others do.
    private static boolean isTerminal() {
        System.setProperty("jdk.console", "java.base");
        return System.console() != null;
    }

    private void progress(Snapshot snapshot) {
        if (result.isDone()) {
            return;
        }
        boolean over = run.isOverAt(snapshot);
        if (run.hasReachedCluster() && (terminal || run.elapsedSeconds() % LOGGED_EVERY_SECONDS == 0)) {
            System.err.print(terminal ? "\r\033[K" + run.describe(snapshot) : run.describe(snapshot) + "\n");
        }
        if (over) {
            result.complete(new CheckResult(
                    snapshot,
                    run.past(),
                    loop.collections().stream()
                            .filter(CollectionView::holdsData)
                            .toList(),
                    options.untilDone(),
                    run.elapsedSeconds(),
                    allowance));
        }
    }
}
