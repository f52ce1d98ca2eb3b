package io.mongowatch.engine.run;

import io.mongowatch.finding.Doubt;
import io.mongowatch.model.Subject;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Doubts that outlast the round in which they arose. When there are too many, the cluster stands for the further
 * subjects.
 */
final class LastingDoubts {
    private static final int MAX_SUBJECTS = 200;

    private final Map<Subject, Lasting> doubts = new HashMap<>();

    private @Nullable Lasting further;

    private record Lasting(Doubt doubt, long untilMillis) {
        Lasting longer(Lasting other) {
            return untilMillis > other.untilMillis ? this : other;
        }
    }

    /**
     * A subject with an open finding is always named, so that the doubts about others never keep that from resolving.
     */
    void add(Subject subject, Doubt doubt, long untilMillis, Predicate<Subject> hasFinding) {
        Lasting lasting = new Lasting(doubt, untilMillis);
        if (doubts.size() < MAX_SUBJECTS
                || doubts.containsKey(subject)
                || subject.equals(Subject.CLUSTER)
                || hasFinding.test(subject)) {
            doubts.merge(subject, lasting, Lasting::longer);
        } else {
            further = further == null ? lasting : further.longer(lasting);
        }
    }

    Map<Subject, Doubt> current(long now) {
        doubts.values().removeIf(lasting -> lasting.untilMillis() < now);
        Map<Subject, Doubt> current = new HashMap<>();
        doubts.forEach((subject, lasting) -> current.put(subject, lasting.doubt()));
        if (further != null && further.untilMillis() >= now) {
            current.putIfAbsent(Subject.CLUSTER, further.doubt());
        }
        return current;
    }

    boolean covers(Subject subject) {
        return doubts.containsKey(subject);
    }
}
