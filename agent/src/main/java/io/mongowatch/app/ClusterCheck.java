package io.mongowatch.app;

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
import io.mongowatch.source.AgentSources;
import io.mongowatch.source.Examination;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * The check of one cluster. It watches as a guest, unseen by running agents, and says on standard error how it goes.
 */
final class ClusterCheck {
    private static final double BUDGET_FACTOR = 3;
    private static final double BACKGROUND_FACTOR = 10;
    private static final int LOGGED_EVERY_SECONDS = 10;

    private final Settings settings;
    private final CheckOptions options;
    private final Allowance allowance;
    private final boolean terminal;
    private final String label;
    private final CompletableFuture<CheckResult> result = new CompletableFuture<>();
    private final AgentLoop loop;
    private final CheckRun run;
    private final boolean inAFleet;

    /** In a fleet the lines name their cluster, and none overwrites another. */
    ClusterCheck(Host host, Settings settings, CheckOptions options, boolean inAFleet, boolean onATerminal) {
        this.inAFleet = inAFleet;
        terminal = onATerminal && !inAFleet;
        label = inAFleet ? settings.clusterName() + ": " : "";
        this.settings = settings;
        this.options = options;
        Allowance usual = settings.tuning().allowance();
        allowance = new Allowance(
                usual.queriesPerSecond() * BUDGET_FACTOR,
                usual.backgroundShare() * BACKGROUND_FACTOR,
                usual.backgroundBytesPerSecond() * BACKGROUND_FACTOR);
        Tuning tuning = settings.tuning().with(allowance);
        loop = new AgentLoop(
                host,
                settings,
                () -> tuning,
                AgentSources.Participation.GUEST,
                options.untilDone() ? Examination.Effort.AUDIT : Examination.Effort.CHECK,
                new Identity("check", ""),
                null,
                this::progress);
        run = new CheckRun(options, loop);
    }

    void start(Host host) {
        if (options.untilDone()) {
            System.err.println(label + "Examining every collection, with " + CheckResult.describe(allowance) + ".");
        }
        host.start(loop);
    }

    /** Waits for the end. */
    CheckResult result() {
        return result.join();
    }

    boolean hasReachedCluster() {
        return run.hasReachedCluster();
    }

    JsonReport json() {
        return new JsonReport(
                new Links(settings.externalUrl(), settings.grafanaUrl(), inAFleet ? settings.clusterName() : ""),
                Detectors.specs(),
                settings.redact());
    }

    /** Waits for the end, says what went wrong, and returns the exit code. */
    int finish() {
        CheckResult found = result();
        Snapshot snapshot = found.snapshot();
        System.err.print(terminal ? "\r\033[K" : "");
        if (!CheckRun.isReadable(snapshot)) {
            System.err.println("mongowatch: " + label + "cannot read the cluster: "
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
            System.err.println(
                    "mongowatch: " + label + "the check is incomplete. Out of sight: " + Printable.of(exit.unseen()));
        }
        if (run.wasCutShort()) {
            System.err.println("mongowatch: " + label
                    + "the audit was cut short, because the collections could not be listed for a minute");
        }
        return exit.code();
    }

    private void progress(Snapshot snapshot) {
        if (result.isDone()) {
            return;
        }
        boolean over = run.isOverAt(snapshot);
        if (run.hasReachedCluster() && (terminal || run.elapsedSeconds() % LOGGED_EVERY_SECONDS == 0)) {
            System.err.print(terminal ? "\r\033[K" + run.describe(snapshot) : label + run.describe(snapshot) + "\n");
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
