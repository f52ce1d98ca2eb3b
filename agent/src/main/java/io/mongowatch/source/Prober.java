package io.mongowatch.source;

import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.mongo.ServerError;
import io.vertx.core.Future;

/** Hands each probe to the source that answers it, and tells the engine how it ended. The engine paces them. */
final class Prober {
    private final SourceContext context;

    Prober(SourceContext context) {
        this.context = context;
    }

    void ask(Probe probe) {
        // Never in the caller's stack: an answer must not reach a detector that is still asking.
        context.timers.soon(() ->
                Sources.ALL.forEach(spec -> spec.answerer(probe).ifPresent(answerer -> run(spec, answerer, probe))));
    }

    private void run(SourceSpec spec, SourceSpec.Answerer<Probe> answerer, Probe probe) {
        Future.succeededFuture()
                .compose(ready -> answerer.answer(context, probe).map(Observation.class::cast))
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
