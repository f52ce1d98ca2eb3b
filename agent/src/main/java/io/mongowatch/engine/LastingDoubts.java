package io.mongowatch.engine;

import io.mongowatch.finding.Doubt;
import io.mongowatch.model.Subject;
import java.util.HashMap;
import java.util.Map;

/** Doubts that outlast the round in which they arose. When there are too many, the cluster stands for the further subjects. */
final class LastingDoubts {
    private static final int MAX_SUBJECTS = 200;

    private final Map<Subject, Lasting> doubts = new HashMap<>();

    private record Lasting(Doubt doubt, long untilMillis) {}

    void add(Subject subject, Doubt doubt, long untilMillis) {
        doubts.merge(
                doubts.size() < MAX_SUBJECTS || doubts.containsKey(subject) ? subject : Subject.CLUSTER,
                new Lasting(doubt, untilMillis),
                (one, other) -> one.untilMillis() > other.untilMillis() ? one : other);
    }

    Map<Subject, Doubt> current(long now) {
        doubts.values().removeIf(lasting -> lasting.untilMillis() < now);
        Map<Subject, Doubt> current = new HashMap<>();
        doubts.forEach((subject, lasting) -> current.put(subject, lasting.doubt()));
        return current;
    }

    boolean covers(Subject subject) {
        return doubts.containsKey(subject);
    }
}
