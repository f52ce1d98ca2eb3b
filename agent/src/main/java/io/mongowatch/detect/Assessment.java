package io.mongowatch.detect;

import io.mongowatch.model.Diagnosis;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.TrackedDocument;
import io.mongowatch.model.Tuning;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a detector may read and say during one call. */
public final class Assessment {
    final long now;
    final Inventory inventory;
    final Measurements metrics;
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

    double limit(Threshold threshold, @Nullable Namespace namespace) {
        return tuning.threshold(kind, threshold, namespace);
    }

    double limit(Threshold threshold) {
        return limit(threshold, null);
    }

    boolean covers(@Nullable Namespace namespace) {
        return tuning.enabled(kind, namespace);
    }

    double secondsSince(long millis) {
        return (now - millis) / 1000.0;
    }

    void ask(Probe probe) {
        probes.accept(probe);
    }

    void report(Diagnosis diagnosis) {
        if (covers(diagnosis.namespace())) {
            diagnoses.add(diagnosis);
        }
    }

    void track(TrackedDocument document) {
        documents.add(document);
    }

    public List<Diagnosis> diagnoses() {
        return diagnoses;
    }

    public List<TrackedDocument> documents() {
        return documents;
    }
}
