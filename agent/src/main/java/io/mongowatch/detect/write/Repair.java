package io.mongowatch.detect.write;

import io.mongowatch.finding.Course;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Outcome;

/** How a finding about damaged data ends. Data does not heal, so it clears only when a repair is seen. */
final class Repair {
    private Repair() {}

    static Diagnosis seen(Diagnosis damage) {
        return endingAs(damage, Outcome.CLEARED);
    }

    static Diagnosis notSeen(Diagnosis damage) {
        return endingAs(damage, Outcome.NO_REPAIR_SEEN);
    }

    static boolean isSeen(Diagnosis damage) {
        return damage.course().outcome() == Outcome.CLEARED;
    }

    private static Diagnosis endingAs(Diagnosis damage, Outcome outcome) {
        Course course = damage.course();
        return damage.withCourse(new Course(course.alerts(), course.paused(), course.onsetMillis(), outcome));
    }
}
