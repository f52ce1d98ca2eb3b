package io.mongowatch.detect;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.TrackedDocument;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a detector may read and say during one call. */
public final class Assessment {
    public final long now;
    public final Inventory inventory;
    public final Measurements metrics;
    private final String kind;
    private final Tuning tuning;
    private final Consumer<Probe> probes;
    private final List<Diagnosis> diagnoses = new ArrayList<>();
    private final List<TrackedDocument> documents = new ArrayList<>();

    public Assessment(
            String kind,
            long nowMillis,
            Inventory inventory,
            Tuning tuning,
            Measurements metrics,
            Consumer<Probe> probes) {
        this.kind = kind;
        this.now = nowMillis;
        this.inventory = inventory;
        this.tuning = tuning;
        this.metrics = metrics;
        this.probes = probes;
    }

    public double limit(Threshold threshold, @Nullable Namespace namespace) {
        return tuning.threshold(kind, threshold, namespace);
    }

    public double limit(Threshold threshold) {
        return limit(threshold, null);
    }

    public boolean covers(@Nullable Namespace namespace) {
        return tuning.enabled(kind, namespace);
    }

    public double secondsSince(long millis) {
        return (now - millis) / 1000.0;
    }

    public void ask(Probe probe) {
        probes.accept(probe);
    }

    public void report(Diagnosis diagnosis) {
        if (covers(diagnosis.namespace())) {
            diagnoses.add(diagnosis);
        }
    }

    public void track(TrackedDocument document) {
        documents.add(document);
    }

    public List<Diagnosis> diagnoses() {
        return diagnoses;
    }

    public List<TrackedDocument> documents() {
        return documents;
    }
}
