package io.mongowatch.ledger.document;

import io.mongowatch.ledger.LedgerHost;
import io.mongowatch.model.Answer;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.Revisit;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Keeps the {@link KnownExtremes} of every collection, and has the documents among them measured again in turn. */
final class CollectionExtremes {
    private static final int MAX_WAITING = 2000;

    private final LedgerHost host;
    private final SubjectMaps memory;
    private final SubjectMap<Namespace, KnownExtremes> known;

    /** The collections with documents to measure, longest waiting first. */
    private final Set<Namespace> waiting = Collections.newSetFromMap(new BoundedMap<>(MAX_WAITING));

    /** No verdict rests on these, so they draw on the views' memory and not on the detectors'. */
    CollectionExtremes(LedgerHost host) {
        this.host = host;
        memory = new SubjectMaps(host.inventory().memory().pool(MemoryBudget.Share.PROFILES));
        known = memory.cache(KnownExtremes::sizeBytes);
    }

    void observe(Observation observation) {
        memory.observe(observation);
        if (observation instanceof WriteBatch batch) {
            batch.summary().collections().forEach(each -> written(each.namespace(), each.writes()));
        } else if (observation instanceof Extremes found) {
            KnownExtremes extremes = of(found.subject());
            extremes.take(found);
            store(found.subject(), extremes);
        } else if (observation instanceof Revisit.Measured found) {
            change(found.asked().subject(), extremes -> extremes.take(found));
        } else if (observation instanceof Answer.DocumentSize size) {
            change(size.document().namespace(), extremes -> extremes.take(size));
        } else if (observation instanceof ProbeOutcome outcome
                && outcome.result() != ProbeOutcome.Result.ANSWERED
                && outcome.probe() instanceof Revisit.Documents asked) {
            change(asked.subject(), extremes -> asked.ids().forEach(extremes::measureAgain));
        }
    }

    private void written(Namespace namespace, List<Write> writes) {
        KnownExtremes extremes = known.get(namespace);
        if (extremes == null) {
            return;
        }
        long now = host.now();
        boolean changed = false;
        for (Write write : writes) {
            changed |= extremes.take(write, now);
        }
        if (changed) {
            store(namespace, extremes);
        }
    }

    private void change(Namespace namespace, Consumer<KnownExtremes> how) {
        known.find(namespace).ifPresent(extremes -> {
            how.accept(extremes);
            store(namespace, extremes);
        });
    }

    private void store(Namespace namespace, KnownExtremes extremes) {
        known.put(namespace, extremes);
        // Adding it again would send it to the back of the queue.
        if (extremes.hasAnyToMeasure() && !waiting.contains(namespace)) {
            waiting.add(namespace);
        }
    }

    /** Asks about the collection that has waited longest, among those that have had their rest. */
    void askForNext() {
        waiting.removeIf(namespace -> !of(namespace).hasAnyToMeasure());
        long now = host.now();
        waiting.stream()
                .filter(namespace -> of(namespace).hasRested(now))
                .findFirst()
                .ifPresent(namespace -> {
                    KnownExtremes extremes = of(namespace);
                    if (host.askForDetail(new Revisit.Documents(namespace, extremes.toMeasure()))) {
                        extremes.asked(now);
                    }
                    waiting.remove(namespace);
                    store(namespace, extremes);
                });
    }

    /** Nothing is known of a collection that has not been read, or has been forgotten. */
    KnownExtremes of(Namespace namespace) {
        return known.find(namespace).orElseGet(KnownExtremes::new);
    }

    void close() {
        memory.close();
    }
}
