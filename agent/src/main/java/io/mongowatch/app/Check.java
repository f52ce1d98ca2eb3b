package io.mongowatch.app;

import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.config.ConfigException;
import io.mongowatch.config.Settings;
import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.PastReport;
import io.mongowatch.engine.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.lookback.LookBack;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Tuning;
import io.mongowatch.output.JsonReport;
import io.mongowatch.output.Links;
import io.mongowatch.output.TextReport;
import io.mongowatch.source.AgentSources;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.collection.CatalogPoll;
import io.mongowatch.source.election.Identity;
import io.mongowatch.source.member.MemberPoll;
import io.mongowatch.source.sharding.ShardingPoll;
import io.mongowatch.source.write.Feeds;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The {@code check} command: watches for a while as a guest, unseen by running agents, and reports. */
final class Check {
    private static final double BUDGET_FACTOR = 3;
    private static final double BACKGROUND_FACTOR = 10;
    private static final double GIVE_UP_SECONDS = 8;
    private static final double MAX_SECONDS = 86_400;
    private static final double MAX_SINCE_SECONDS = 35 * 86_400;

    /** The documents that grew in the past are measured and judged within this time. */
    private static final int JUDGING_TICKS = 4;

    private static final List<String> ESSENTIAL = Stream.of(
                    Feeds.SPEC, MemberPoll.SPEC, CatalogPoll.SPEC, ShardingPoll.SPEC)
            .map(SourceSpec::name)
            .toList();

    private final Settings settings;
    private final boolean terminal = isTerminal();
    private final CompletableFuture<Snapshot> result = new CompletableFuture<>();
    private @Nullable AgentLoop loop;
    private @Nullable LookBack lookBack;

    private @Nullable PastReport past;

    private int ticksSincePast;
    private int ticks;
    private boolean reached;

    Check(Settings settings) {
        this.settings = settings;
    }

    /** @param sinceSeconds how far to look back; zero for not at all */
    int run(double seconds, double sinceSeconds, boolean json) {
        if (sinceSeconds != 0 && (sinceSeconds < 1 || sinceSeconds > MAX_SINCE_SECONDS)) {
            throw new ConfigException("--since must be between 1s and 35d");
        }
        if (seconds < 1 || seconds > MAX_SECONDS) {
            throw new ConfigException("--for must be between 1s and 24h");
        }
        Allowance usual = settings.tuning().allowance();
        Tuning tuning = settings.tuning()
                .with(new Allowance(
                        usual.queriesPerSecond() * BUDGET_FACTOR,
                        usual.backgroundShare() * BACKGROUND_FACTOR,
                        usual.backgroundBytesPerSecond() * BACKGROUND_FACTOR));
        Vertx vertx = EventLoops.start();
        AgentLoop watcher = new AgentLoop(
                vertx,
                settings,
                () -> tuning,
                AgentSources.Participation.GUEST,
                new Identity("check", ""),
                null,
                snapshot -> progress(snapshot, seconds, sinceSeconds));
        loop = watcher;
        String deployed = vertx.deployVerticle(watcher).await();
        Runtime.getRuntime()
                .addShutdownHook(new Thread(() -> vertx.undeploy(deployed)
                        .timeout(3, TimeUnit.SECONDS)
                        .otherwiseEmpty()
                        .await()));
        Snapshot snapshot = result.join();
        System.err.print(terminal ? "\r\033[K" : "");
        if (!isReadable(snapshot)) {
            System.err.println("mongowatch: cannot read the cluster: "
                    + Printable.of(snapshot.sources().stream()
                            .filter(source -> source.state() == CheckStatus.State.BLIND)
                            .map(CheckStatus::reason)
                            .findFirst()
                            .orElse("no answer in time")));
        }
        if (json) {
            JsonReport report =
                    new JsonReport(new Links(settings.externalUrl(), settings.grafanaUrl()), Detectors.specs());
            System.out.writeBytes(report.check(snapshot, past).getBytes(UTF_8));
            System.out.flush();
        } else if (reached) {
            System.out.print(TextReport.of(snapshot, past, terminal && System.getenv("NO_COLOR") == null));
        }
        Set<Severity> found =
                snapshot.findings().stream().map(Finding::severity).collect(Collectors.toSet());
        return found.contains(CRITICAL) ? 2 : found.contains(WARNING) ? 1 : isReadable(snapshot) ? 0 : Main.FAILED;
    }

    @SuppressWarnings("SystemConsoleNull") // The property makes JDK 22 to 24 answer as the others do.
    private static boolean isTerminal() {
        System.setProperty("jdk.console", "java.base");
        return System.console() != null;
    }

    private void progress(Snapshot snapshot, double seconds, double sinceSeconds) {
        if (result.isDone()) {
            return;
        }
        reached |= snapshot.up();
        int elapsed = ticks++;
        boolean lookingBack = sinceSeconds > 0 && lookBack(snapshot, sinceSeconds);
        if (reached && (terminal || elapsed % 10 == 0)) {
            String watching = "Watching: " + elapsed + (elapsed <= seconds ? " of " + (int) seconds : "") + " s, "
                    + snapshot.findings().size() + " found so far";
            System.err.print((terminal ? "\r\033[K" : "") + watching + describeLookBack() + (terminal ? "" : "\n"));
        }
        if (!lookingBack
                && ((elapsed >= seconds && isReadable(snapshot))
                        || elapsed >= (reached ? Math.max(seconds, GIVE_UP_SECONDS) : GIVE_UP_SECONDS))) {
            result.complete(snapshot);
        }
    }

    /** Starts the look back once the cluster is known, and says whether the report must still wait for it. */
    private boolean lookBack(Snapshot snapshot, double sinceSeconds) {
        AgentLoop watcher = requireNonNull(loop);
        if (lookBack == null && snapshot.role().watching()) {
            lookBack = watcher.lookBack(ofSeconds((long) sinceSeconds));
            lookBack.report().onSuccess(found -> past = found);
        }
        ticksSincePast += past == null ? 0 : 1;
        return reached
                && (past == null || (requireNonNull(lookBack).hasFoundGrowth() && ticksSincePast < JUDGING_TICKS));
    }

    private String describeLookBack() {
        if (lookBack == null || past != null) {
            return "";
        }
        LookBack.Progress done = lookBack.progress();
        return ". Looking back: " + Math.round(100 * done.share()) + "%, " + COUNT.format((double) done.writes())
                + " writes"
                + (done.secondsLeft().isPresent()
                        ? ", ETA " + SECONDS.format(done.secondsLeft().getAsDouble())
                        : "");
    }

    private static boolean isReadable(Snapshot snapshot) {
        return snapshot.up()
                && snapshot.sources().stream()
                        .anyMatch(source -> ESSENTIAL.contains(source.name()) && source.isKnown());
    }
}
