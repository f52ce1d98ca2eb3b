package io.mongowatch.app;

import static java.util.Objects.requireNonNull;

import io.mongowatch.config.ConfigException;
import io.mongowatch.config.Settings;
import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.Engine;
import io.mongowatch.engine.EngineSettings;
import io.mongowatch.engine.lifecycle.Records;
import io.mongowatch.engine.view.CollectionView;
import io.mongowatch.engine.view.CollectionViews;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.history.History;
import io.mongowatch.history.SavedState;
import io.mongowatch.lookback.LookBack;
import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Identity;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Role;
import io.mongowatch.model.Tuning;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.mongo.DriverConnector;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.output.api.CollectionQuery;
import io.mongowatch.schedule.ReadCosts;
import io.mongowatch.schedule.Scheduler;
import io.mongowatch.shardkey.PresentKeys;
import io.mongowatch.source.AgentSources;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Examination;
import io.mongowatch.source.Sources;
import io.mongowatch.source.TopologyPoll;
import io.mongowatch.source.write.ReplyTurns;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Wires the sources to the engine on one event loop, and publishes a snapshot each second. */
final class AgentLoop extends VerticleBase {
    private static final Logger LOG = LoggerFactory.getLogger(AgentLoop.class);
    private static final long SAVE_MILLIS = 5000;

    /** An agent that begins to watch in the middle of these takes them for usual. */
    private static final Set<String> NEED_A_BASELINE = Set.of("plan_regression", "slowdown");

    private final Clock clock = new SystemClock();
    private final Host host;
    private final Settings settings;
    private final Supplier<Tuning> tuning;
    private final AgentSources.Participation participation;
    private final Examination examination;
    private final Identity identity;
    private final @Nullable History history;
    private final Consumer<Snapshot> listener;
    private final Inventory inventory = new Inventory(MemoryBudget.ofHeap());
    private final EngineSettings engineSettings;
    private final Engine engine;
    private final Bookmarks bookmarks;
    private volatile Snapshot snapshot;
    private volatile @Nullable Instant nextTry;
    private volatile @Nullable Context started;
    private volatile ReadCosts costs = new ReadCosts();
    private @Nullable AgentSources sources;
    private @Nullable Deployment mongo;
    private @Nullable Sources wiring;
    private @Nullable CatchUp catchUp;
    private @Nullable LookBack asked;
    private Future<?> saving = Future.succeededFuture();
    private long savedMillis;
    private long rounds;

    AgentLoop(
            Host host,
            Settings settings,
            Supplier<Tuning> tuning,
            AgentSources.Participation participation,
            Examination.Effort effort,
            Identity identity,
            @Nullable History history,
            Consumer<Snapshot> listener) {
        this.host = host;
        this.settings = settings;
        this.tuning = tuning;
        this.participation = participation;
        examination = new Examination(effort);
        this.identity = identity;
        this.history = history;
        this.listener = listener;
        inventory.memory().shareAmong(host.clusters());
        SavedState saved = history == null ? SavedState.empty() : history.load();
        bookmarks = saved.bookmarks();
        engineSettings = new EngineSettings(
                settings.clusterName(), settings.redact(), Sources.declared(), Detectors.ALL, tuning);
        engine = new Engine(
                engineSettings, inventory, probe -> requireNonNull(sources).ask(probe), clock);
        engine.restore(saved.memory());
        if (history != null) {
            engine.restoreHours(history.lastHours());
        }
        snapshot = engine.tick(0);
    }

    /**
     * A malformed URI or secret is refused, and an unreachable DNS server is not. In a fleet a bad file leaves only its
     * own cluster blind, until it is mended.
     */
    static void checkAccess(Vertx vertx, Settings all) {
        for (Settings cluster : all.watched()) {
            String about = all.isFleet() ? cluster.clusterName() + ": " : "";
            try {
                DriverConnector.check(vertx, cluster.mongo());
            } catch (ServerError e) {
                LOG.warn("{}{}", about, e.reason());
            } catch (ConfigException e) {
                if (!all.isFleet() || !cluster.mongo().hasSecretFiles()) {
                    throw new ConfigException(about + e.getMessage());
                }
                LOG.error("{}{}", about, e.getMessage());
            }
        }
    }

    Snapshot snapshot() {
        return snapshot;
    }

    /** When a login or grant that is refused will next be looked at; null if none is. */
    @Nullable
    Instant nextTry() {
        return nextTry;
    }

    /** Some of the collections, for any thread. There are none before the loop has started. */
    CompletableFuture<CollectionQuery.Page> collectionsLater(CollectionQuery query) {
        Context loop = started;
        return loop == null
                ? CompletableFuture.completedFuture(new CollectionQuery.Page(List.of(), 0))
                : CompletableFuture.supplyAsync(() -> select(query), work -> loop.runOnContext(now -> work.run()));
    }

    private CollectionQuery.Page select(CollectionQuery query) {
        CollectionViews views = engine.views(snapshot);
        boolean proposing = query.order() == CollectionQuery.Order.INDEX_ADVICE
                || !query.namespace().isEmpty();
        return query.select(views.names(), proposing ? views::of : views::withoutProposals);
    }

    ReadCosts costs() {
        return costs;
    }

    long snapshotAgeMillis() {
        return now() - snapshot.monotonicMillis();
    }

    @Override
    public Future<?> start() {
        ReplyTurns shared = host.oplogTurns;
        if (shared != null) {
            Logging.nameCluster(context, settings.clusterName());
        }
        Scheduler scheduler = new Scheduler(
                clock, new EventLoopTimers(context), () -> tuning.get().allowance());
        mongo = new Deployment(new DriverConnector(context, settings.mongo()), scheduler.queries(), clock);
        EngineLink link = new EngineLink(clock, tuning, inventory, this::observe);
        Sources wired = new Sources(link, mongo, scheduler, bookmarks, examination);
        wiring = wired;
        costs = scheduler.costs();
        if (shared != null) {
            wired.feeds().oplogTurns().within(shared);
        }
        started = context;
        CatchUp background = new CatchUp(wired.feeds(), wired.reads(), engine, engineSettings);
        catchUp = background;
        sources = new AgentSources(wired, settings.clusterName(), identity, participation, role -> {
            LOG.info(role.watching() ? "Watching the cluster as {}" : "Standing by; the watcher is {}", role.watcher());
            engine.assume(role);
            background.assume(role);
        });
        sources.holdOnWhile(
                () -> snapshot.findings().stream().map(Finding::kind).anyMatch(NEED_A_BASELINE::contains));
        context.exceptionHandler(failure ->
                LOG.error("A step failed: {}", ServerError.of(failure).reason()));
        rounds = vertx.setPeriodic(1, 1000, timer -> {
            inventory.memory().shareAmong(host.clusters());
            if (history != null) {
                scheduler.costs().run("look_back", () -> background.advance(snapshot));
            }
            publish(engine.tick(scheduler.queries().spent()));
        });
        return Future.succeededFuture();
    }

    private void observe(Observation observation) {
        engine.observe(observation);
        if (history != null) {
            history.loadOverTime().observe(observation, clock);
            history.queries().observe(observation, clock.wallAheadMillis());
        }
    }

    // The next five are for the loop's own thread, as from the listener.

    List<CollectionView> collections() {
        return engine.collections(snapshot);
    }

    Examination examination() {
        return examination;
    }

    Future<Void> reviewShardKeys() {
        Sources wired = requireNonNull(wiring);
        return new PresentKeys(wired.feeds().engine(), wired.feeds().scheduler(), wired.reads()).review();
    }

    void windUp() {
        engine.windUp();
    }

    /** Looks back as fast as the cluster allows. */
    LookBack lookBack(Duration span) {
        Sources wired = requireNonNull(wiring);
        LookBack begun =
                new LookBack(wired.feeds(), wired.reads(), engineSettings, now() - span.toMillis(), now(), false);
        asked = begun;
        return begun;
    }

    private void publish(Snapshot fresh) {
        Snapshot last = snapshot;
        snapshot = fresh;
        nextTry = requireNonNull(mongo).nextTryMillis().stream()
                .mapToObj(millis -> Instant.ofEpochSecond((millis + clock.wallAheadMillis()) / 1000))
                .findFirst()
                .orElse(null);
        for (CheckStatus source : fresh.sources()) {
            // Until there is a role, only the topology has been tried.
            boolean topology = source.name().equals(TopologyPoll.SPEC.name());
            CheckStatus before = last.sources().stream()
                    .filter(each -> each.name().equals(source.name())
                            && (topology || !last.role().equals(Role.UNDECIDED)))
                    .findFirst()
                    .orElse(new CheckStatus("", CheckStatus.State.WARMING, ""));
            if (source.state() == before.state() || (fresh.role().equals(Role.UNDECIDED) && !topology)) {
                continue;
            }
            switch (source.state()) {
                case BLIND -> LOG.warn("Cannot read {}: {}", source.name(), source.reason());
                case NOT_APPLICABLE -> LOG.info("Not reading {}: {}", source.name(), source.reason());
                case FINE ->
                    LOG.atLevel(before.state() == CheckStatus.State.BLIND ? Level.INFO : Level.DEBUG)
                            .log("Reading {}", source.name());
                default -> {}
            }
        }
        listener.accept(fresh);
        if (saving.isComplete()
                && (now() - savedMillis >= SAVE_MILLIS || !alerts(fresh).equals(alerts(last)))) {
            save();
        }
    }

    /** A change in these is saved at once. */
    private static Map<String, Boolean> alerts(Snapshot snapshot) {
        return snapshot.findings().stream()
                .collect(Collectors.toMap(
                        Finding::id, finding -> finding.alerting().on()));
    }

    private Future<?> save() {
        History store = history;
        if (store != null) {
            savedMillis = now();
            SavedState saved = new SavedState(
                    new Bookmarks(
                            Map.copyOf(bookmarks.streams()),
                            settings.redact() ? Map.of() : Map.copyOf(bookmarks.sweeps())),
                    engine.checkpoint());
            Records added = engine.takeRecords();
            saving = vertx.executeBlocking(
                    () -> {
                        store.save(saved, added, clock.wallMillis());
                        store.loadOverTime().save(clock.wallMillis());
                        store.queries().save(clock.wallMillis());
                        return true;
                    },
                    false);
        }
        return saving;
    }

    @Override
    public Future<?> stop() {
        // A frozen server can outlast the wait for this, and the history is then in other hands.
        vertx.cancelTimer(rounds);
        return Future.join(
                        requireNonNull(sources).stop(),
                        requireNonNull(catchUp).stop(),
                        asked == null ? Future.succeededFuture() : asked.stop(),
                        saving.transform(earlier -> save()))
                .transform(done -> requireNonNull(mongo).close());
    }

    private long now() {
        return clock.millis();
    }
}
