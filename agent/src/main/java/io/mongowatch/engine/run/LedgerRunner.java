package io.mongowatch.engine.run;

import io.mongowatch.engine.EngineContext;
import io.mongowatch.finding.Doubt;
import io.mongowatch.ledger.Ledger;
import io.mongowatch.ledger.LedgerHost;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Tuning;
import io.mongowatch.signal.SubjectMaps;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Keeps one ledger up to date. If it throws it is replaced, and the detectors that judge it count as failed. */
public final class LedgerRunner implements LedgerHost {
    private final LedgerSpec<?> spec;
    private final EngineContext context;
    private final List<DetectorRunner> judges = new ArrayList<>();
    private SubjectMaps memory;
    private ProbeQueue probes;
    private Tuning tuning;
    private Ledger ledger;

    public LedgerRunner(LedgerSpec<?> spec, EngineContext context) {
        this.spec = spec;
        this.context = context;
        memory = newMemory(context);
        probes = new ProbeQueue(context.probes());
        tuning = context.tuning();
        ledger = spec.fresh().apply(this);
    }

    private static SubjectMaps newMemory(EngineContext context) {
        return new SubjectMaps(context.inventory().memory().pool(MemoryBudget.Share.DETECTORS));
    }

    void judgedBy(DetectorRunner judge) {
        judges.add(judge);
    }

    public Ledger ledger() {
        return ledger;
    }

    public void restart() {
        ledger.close();
        memory.close();
        memory = newMemory(context);
        probes = new ProbeQueue(context.probes());
        tuning = context.tuning();
        ledger = spec.fresh().apply(this);
    }

    public void observe(Observation observation) {
        guarded(() -> {
            if (observation instanceof ProbeOutcome outcome) {
                probes.finished(outcome, now());
            }
            memory.observe(observation);
            ledger.observe(observation);
        });
    }

    /** Begins a round, and tells the detectors what the ledger had to forget since the last. */
    public void beginRound() {
        tuning = context.tuning();
        judges.forEach(judge -> tuning = judge.withKeptAlerts(tuning));
        guarded(ledger::nextRound);
        Set<Subject> evicted = memory.takeEvicted();
        judges.forEach(judge -> judge.forgot(evicted));
    }

    public void endRound() {
        guarded(ledger::endRound);
    }

    /** The subjects whose probes fail. */
    Map<Subject, Doubt> failingProbes() {
        return probes.failing(now());
    }

    private void guarded(Runnable call) {
        try {
            call.run();
        } catch (RuntimeException e) {
            restart();
            judges.forEach(judge -> judge.failed(e));
        }
    }

    @Override
    public boolean ask(Probe probe) {
        return probes.ask(probe, true, now());
    }

    @Override
    public boolean askForDetail(Probe probe) {
        return probes.ask(probe, false, now());
    }

    @Override
    public long now() {
        return context.clock().millis();
    }

    @Override
    public boolean isPast() {
        return context.settings().past();
    }

    @Override
    public Tuning tuning() {
        return tuning;
    }

    @Override
    public Inventory inventory() {
        return context.inventory();
    }

    @Override
    public SubjectMaps memory() {
        return memory;
    }
}
