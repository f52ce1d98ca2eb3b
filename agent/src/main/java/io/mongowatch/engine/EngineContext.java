package io.mongowatch.engine;

import io.mongowatch.engine.alerting.Gravity;
import io.mongowatch.engine.run.SourceAvailability;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Fact;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Tuning;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.helpers.NOPLogger;

/** What the parts of the engine share. */
public record EngineContext(
        EngineSettings settings,
        Inventory inventory,
        SourceAvailability availability,
        Consumer<Probe> probes,
        Clock clock) {
    public Tuning tuning() {
        return settings.tuning().get();
    }

    public Instant wallTime() {
        return Instant.ofEpochMilli(clock.wallMillis());
    }

    public Instant wallSecond() {
        return wallTime().truncatedTo(ChronoUnit.SECONDS);
    }

    public long wallAheadMillis() {
        return clock.wallAheadMillis();
    }

    /** What a replay finds is not news, so it is not logged. */
    public Logger log(Logger usual) {
        return settings.past() ? NOPLogger.NOP_LOGGER : usual;
    }

    Diagnosis redactedIfAsked(Diagnosis diagnosis) {
        return settings.redact() ? diagnosis.redacted() : diagnosis;
    }

    public String shownKey(Key key) {
        return settings.redact() ? Evidence.REDACTED : key.json();
    }

    public String shownPath(Namespace namespace, String dotted) {
        return settings.redact() ? FieldPaths.sayable(inventory, namespace, dotted) : dotted;
    }

    public String shownIndex(String name) {
        return settings.redact() ? FieldPaths.sayableIndex(name) : name;
    }

    /** The last such fact about the cluster, unless its source cannot be read now. */
    public <F extends Fact> Optional<F> readable(Class<F> kind) {
        return inventory.last(kind, Subject.CLUSTER).filter(fact -> availability.canRead(kind));
    }

    /** A detector's diagnosis as others may see it, with its times on the wall clock. */
    public Diagnosis shown(Diagnosis diagnosis) {
        return redactedIfAsked(diagnosis).shifted(wallAheadMillis());
    }

    public List<Tuning.Mute> mutesOf(Diagnosis diagnosis) {
        return tuning().mutesOf(diagnosis.id(), diagnosis.kind(), diagnosis.namespace(), wallTime());
    }

    /** Whether a mute is sure to hide it, whatever was accepted. */
    public boolean isMuted(Diagnosis diagnosis) {
        return mutesOf(diagnosis).stream().anyMatch(mute -> !mute.untilWorse())
                && Gravity.failureOf(diagnosis) == Gravity.Failure.NONE;
    }

    /** Whether the settings have a detector report on a collection, or on what lies in none. */
    public boolean covers(String kind, @Nullable Namespace namespace) {
        return tuning().enabled(kind, namespace) && (namespace == null || tuning().watches(namespace));
    }

    /** Whether the settings have come to leave out a finding for which the pager has an alert. */
    public boolean isKeptForAlert(Finding finding) {
        return finding.alerting().hasAlert()
                && !covers(finding.kind(), finding.diagnosis().namespace());
    }
}
