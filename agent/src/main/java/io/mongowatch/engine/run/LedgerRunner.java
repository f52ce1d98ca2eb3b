package io.mongowatch.engine.run;

import io.mongowatch.engine.EngineContext;
import io.mongowatch.ledger.Ledger;
import io.mongowatch.ledger.LedgerHost;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Tuning;
import io.mongowatch.signal.SubjectMaps;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Keeps one ledger up to date. If it throws it is replaced, and the detectors that judge it count as failed. */
public final class LedgerRunner implements LedgerHost {
    private final LedgerSpec<?> spec;
    private final EngineContext context;
    private final List<DetectorRunner> judges = new ArrayList<>();
    private SubjectMaps memory;
    private Ledger ledger;

    LedgerRunner(LedgerSpec<?> spec, EngineContext context) {
        this.spec = spec;
        this.context = context;
        memory = newMemory(context);
        ledger = spec.fresh().apply(this);
    }

    private static SubjectMaps newMemory(EngineContext context) {
        return new SubjectMaps(context.inventory().memory().pool(MemoryBudget.Share.DETECTORS));
    }

    void judgedBy(DetectorRunner judge) {
        judges.add(judge);
    }

    Ledger ledger() {
        return ledger;
    }

    public void restart() {
        memory.close();
        memory = newMemory(context);
        ledger = spec.fresh().apply(this);
    }

    public void observe(Observation observation) {
        try {
            memory.observe(observation);
            ledger.observe(observation);
        } catch (RuntimeException e) {
            restart();
            judges.forEach(judge -> judge.failed(e));
        }
    }

    /** Tells the detectors what the ledger had to forget since the last round. */
    public void reportEvictions() {
        Set<Subject> evicted = memory.takeEvicted();
        judges.forEach(judge -> judge.forgot(evicted));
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
        return context.tuning();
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
