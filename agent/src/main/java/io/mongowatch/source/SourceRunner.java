package io.mongowatch.source;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** Starts the readers that {@link Sources} has wired, and hands each probe to the one that answers it. */
public final class SourceRunner {
    private final SourceContext context;
    private final Map<SourceSpec, Supplier<RunningSource>> starters = new HashMap<>();
    private final Map<Class<?>, Function<Probe, Future<? extends Observation>>> answerers = new HashMap<>();

    SourceRunner(SourceContext context) {
        this.context = context;
    }

    void poll(SourceSpec spec, Supplier<Poll> poll) {
        run(spec, () -> schedule(spec, "", poll.get()));
    }

    void pollEachShard(SourceSpec spec, Function<ReplicaSet, Poll> poll) {
        run(spec, () -> new ShardPolls(context, set -> schedule(spec, set.shard, set.screened(poll.apply(set)))));
    }

    void run(SourceSpec spec, Supplier<RunningSource> source) {
        starters.put(spec, source);
    }

    <P extends Probe> void answer(Class<P> kind, Function<P, Future<? extends Observation>> answerer) {
        answerers.put(kind, probe -> answerer.apply(kind.cast(probe)));
    }

    private PollSchedule schedule(SourceSpec spec, String part, Poll poll) {
        return new PollSchedule(context, spec, part, spec.interval(), spec.isEasedWhenQuiet(), poll);
    }

    /** Starts a source or, if it does not apply to this kind of deployment, says so. */
    public RunningSource start(SourceSpec spec) {
        Optional<String> why = spec.whyNotFor(context.inventory.topology().kind());
        if (why.isEmpty()) {
            return starters.getOrDefault(spec, () -> spec.start(context)).get();
        }
        context.emit(SourceHealth.lasting(spec.name(), "", SourceHealth.State.NOT_APPLICABLE, why.get()));
        return Future::succeededFuture;
    }

    /** Tells the engine the answer to a probe, and how it ended. */
    public void ask(Probe probe) {
        // Never in the caller's stack: an answer must not reach a detector that is still asking.
        context.timers.soon(() -> Sources.ALL.stream()
                .filter(spec -> spec.source().offers().contains(probe.getClass()))
                .forEach(spec -> ask(spec, probe)));
    }

    private void ask(SourceSpec spec, Probe probe) {
        Future.succeededFuture(probe)
                .compose(asked -> spec.answerer(probe).isPresent()
                        ? spec.answerer(probe).get().answer(context, probe).map(Observation.class::cast)
                        : requireNonNull(answerers.get(asked.getClass()))
                                .apply(asked)
                                .map(Observation.class::cast))
                .onSuccess(answer -> {
                    context.emit(answer);
                    context.emit(ProbeOutcome.answered(probe));
                })
                .onFailure(failure -> context.emit(new ProbeOutcome(probe, resultOf(failure), spec.reason(failure))));
    }

    private static ProbeOutcome.Result resultOf(Throwable failure) {
        if (failure instanceof BackgroundBudget.Spent) {
            return ProbeOutcome.Result.POSTPONED;
        }
        return ServerError.of(failure).isRefusal() ? ProbeOutcome.Result.REFUSED : ProbeOutcome.Result.FAILED;
    }
}
