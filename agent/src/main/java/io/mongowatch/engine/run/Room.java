package io.mongowatch.engine.run;

import io.mongowatch.engine.EngineContext;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.model.Severity;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Shares out the room for one detector's findings in one round. Each severity has its own, and so have the muted. The
 * first finding in a collection makes an alert of its own, so it is admitted however many other collections have.
 */
public final class Room {
    private static final int MAX_FINDINGS = 50;
    private static final int MAX_PLACES = 50;
    private static final int MAX_CRITICAL_PLACES = 500;

    private final EngineContext context;

    /** The muted findings have no severity here. */
    private final Map<Optional<Severity>, Taken> classes = new HashMap<>();

    private static final class Taken {
        final Set<String> places = new HashSet<>();
        int findings;

        void add(Diagnosis diagnosis) {
            places.add(placeOf(diagnosis));
            findings++;
        }
    }

    Room(EngineContext context, Collection<OpenFinding> open) {
        this.context = context;
        open.forEach(finding -> taken(classOf(finding.diagnosis())).add(finding.diagnosis()));
    }

    /** Whether there is room for a new finding, which then takes it. */
    boolean admits(Diagnosis diagnosis) {
        Optional<Severity> severity = classOf(diagnosis);
        Taken taken = taken(severity);
        int maxPlaces = severity.equals(Optional.of(Severity.CRITICAL)) ? MAX_CRITICAL_PLACES : MAX_PLACES;
        boolean admitted = taken.findings < MAX_FINDINGS
                || (taken.places.size() < maxPlaces && !taken.places.contains(placeOf(diagnosis)));
        if (admitted) {
            taken.add(diagnosis);
        }
        return admitted;
    }

    private Taken taken(Optional<Severity> severity) {
        return classes.computeIfAbsent(severity, unused -> new Taken());
    }

    private Optional<Severity> classOf(Diagnosis diagnosis) {
        return context.isMuted(diagnosis)
                ? Optional.empty()
                : context.tuning()
                        .severity(diagnosis.kind(), diagnosis.namespace())
                        .or(() -> Optional.of(diagnosis.severity()));
    }

    /** The collection, or else the shard. */
    public static String placeOf(Diagnosis diagnosis) {
        return Objects.toString(diagnosis.namespace(), diagnosis.shard());
    }
}
