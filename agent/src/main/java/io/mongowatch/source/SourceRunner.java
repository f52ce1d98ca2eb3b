package io.mongowatch.source;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Observation;
import io.mongowatch.model.Obstacle;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.schedule.Repetition;
import io.mongowatch.schedule.Scheduler;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.function.Supplier;

/** Starts the readers that {@link Sources} has wired, reports their health, and hands each probe to its answerer. */
public final class SourceRunner {
    private final EngineLink engine;
    private final Servers servers;
    private final Scheduler scheduler;
    private final Examination examination;
    private final Map<SourceSpec, Supplier<RunningSource>> starters = new HashMap<>();
    private final Map<Class<?>, Function<Probe, Future<? extends Observation>>> answerers = new HashMap<>();

    SourceRunner(EngineLink engine, Servers servers, Scheduler scheduler, Examination examination) {
        this.engine = engine;
        this.servers = servers;
        this.scheduler = scheduler;
        this.examination = examination;
        Sources.ALL.forEach(spec -> spec.query().ifPresent(query -> poll(spec, () -> () -> read(query))));
    }

    void poll(SourceSpec spec, Supplier<Poll> poll) {
        run(spec, () -> repeat(spec, "", poll.get()));
    }

    void pollEachShard(SourceSpec spec, Function<ReplicaSet, Poll> poll) {
        run(spec, () -> new ShardPolls(servers, set -> repeat(spec, set.shard, set.screened(poll.apply(set)))));
    }

    void run(SourceSpec spec, Supplier<RunningSource> source) {
        starters.put(spec, source);
    }

    <P extends Probe> void answer(Class<P> kind, Function<P, Future<? extends Observation>> answerer) {
        answerers.put(kind, probe -> answerer.apply(kind.cast(probe)));
    }

    /** Starts a source or, if it does not apply to this kind of deployment, says so. */
    public RunningSource start(SourceSpec spec) {
        Optional<String> why = spec.whyNotFor(engine.topology().kind());
        if (why.isEmpty()) {
            return scheduler.costs().as(spec.name(), requireNonNull(starters.get(spec), spec.name()));
        }
        engine.emit(SourceHealth.lasting(spec.name(), "", SourceHealth.State.NOT_APPLICABLE, why.get()));
        return Future::succeededFuture;
    }

    /** Tells the engine the answer to a probe, and how it ended. */
    public void ask(Probe probe) {
        // Never in the caller's stack: an answer must not reach a detector that is still asking.
        scheduler.soon(() -> Sources.ALL.stream()
                .filter(spec -> spec.source().offers().contains(probe.getClass()))
                .forEach(spec -> scheduler.costs().run(spec.name() + "_probes", () -> ask(spec, probe))));
    }

    private void ask(SourceSpec spec, Probe probe) {
        Future.succeededFuture(probe)
                .compose(asked -> answerer(asked.getClass()).apply(asked).map(Observation.class::cast))
                .onSuccess(answer -> {
                    engine.emit(answer);
                    engine.emit(ProbeOutcome.answered(probe));
                })
                .onFailure(failure -> engine.emit(new ProbeOutcome(
                        probe,
                        resultOf(failure),
                        spec.reason(failure),
                        ServerError.of(failure).obstacle())));
    }

    Function<Probe, Future<? extends Observation>> answerer(Class<?> kind) {
        return requireNonNull(answerers.get(kind), kind.getName());
    }

    private static ProbeOutcome.Result resultOf(Throwable failure) {
        if (failure instanceof BackgroundBudget.Spent) {
            return ProbeOutcome.Result.POSTPONED;
        }
        return ServerError.of(failure).isRefusal() ? ProbeOutcome.Result.REFUSED : ProbeOutcome.Result.FAILED;
    }

    private Future<String> read(Query query) {
        return servers.router(query.priority()).admin(query.command()).map(reply -> {
            query.parser().parse(engine.now(), engine.topology(), reply).forEach(engine::emit);
            return "";
        });
    }

    private RunningSource repeat(SourceSpec spec, String part, Poll poll) {
        Repetition rounds = scheduler.repeat(
                spec.interval(),
                () -> scheduler.costs().as(spec.name(), poll::read),
                () -> pace(spec, poll),
                round -> engine.emit(health(spec, part, round)));
        return () -> {
            rounds.stop();
            engine.emit(SourceHealth.lasting(spec.name(), part, SourceHealth.State.GONE, ""));
            return Future.succeededFuture();
        };
    }

    /** A check waits for the rest of each poll's first pass. */
    private Repetition.Pace pace(SourceSpec spec, Poll poll) {
        if (!examination.isHasty()) {
            return spec.isEasedWhenQuiet() ? Repetition.Pace.EASED : Repetition.Pace.STEADY;
        }
        Optional<Backlog> backlog = poll.backlog();
        backlog.ifPresent(left -> examination.note(spec.name(), left));
        return backlog.map(Backlog::isCleared).orElse(true) ? Repetition.Pace.STEADY : Repetition.Pace.HURRIED;
    }

    private SourceHealth health(SourceSpec spec, String part, Repetition.Round round) {
        SourceHealth.State state = SourceHealth.State.FINE;
        String note = round.result().result();
        Obstacle obstacle = Obstacle.FAULT;
        if (round.result().failed()) {
            ServerError error = ServerError.of(round.result().cause());
            Optional<String> withheld = round.everSucceeded() ? Optional.empty() : whyWithheld(spec, error);
            state = withheld.isPresent() ? SourceHealth.State.NOT_APPLICABLE : SourceHealth.State.BLIND;
            note = withheld.orElse(spec.reason(error));
            obstacle = error.obstacle();
        }
        return new SourceHealth(
                spec.name(),
                part,
                state,
                note,
                OptionalDouble.of(round.elapsedMillis() / 1000.0),
                round.overdueMillis(),
                obstacle);
    }

    /** What Atlas has never let the agent read is no fault to mend. A private endpoint may lead only to routers. */
    private Optional<String> whyWithheld(SourceSpec spec, ServerError error) {
        if (error.code() == ServerError.ATLAS_REFUSAL && !spec.equals(TopologyPoll.SPEC)) {
            return Optional.of(error.reason());
        }
        boolean noWayToMembers = spec.isPerShard()
                && engine.topology().isSharded()
                && error.code() == ServerError.UNREACHABLE
                && servers.mongo.isAtlas();
        return noWayToMembers ? Optional.of("this Atlas connection does not lead to the members") : Optional.empty();
    }
}
