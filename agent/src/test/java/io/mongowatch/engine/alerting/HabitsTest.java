package io.mongowatch.engine.alerting;

import static io.mongowatch.model.Severity.WARNING;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import java.time.Instant;
import java.util.List;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HabitsTest {
    private static final Instant MIDNIGHT = Instant.parse("2030-01-01T00:00:00Z");

    private final Habits habits = new Habits();

    private static Instant at(int day, double hour) {
        return MIDNIGHT.plusSeconds(Math.round(3600 * (24 * day + hour)));
    }

    private static Finding run(String kind, Outcome outcome, String operation, String field, Instant start) {
        return Finding.opened(
                ScriptedEngine.diagnosis(kind, Facts.ORDERS, WARNING)
                        .alerts(AlertRule.AT_ONCE)
                        .endsAs(outcome)
                        .with(EvidenceKeys.OPERATION, operation)
                        .with(EvidenceKeys.FIELDS, List.of(field))
                        .confirmedBy(Confirm.of("")),
                start);
    }

    private static Finding job(String field, Instant start) {
        return run("job", Outcome.FINISHED, "updateMany", field, start);
    }

    @ParameterizedTest
    @CsvSource({
        "updateMany, score.today, 23.5, true",
        "updateMany, score.other_key, 25, true",
        "updateMany, price, 23.5, false",
        "deleteMany, score.today, 23.5, false",
        "updateMany, score.today, 19, false",
        "updateMany, score.today, 36, false"
    })
    void aHabitIsTheSameWorkAtAboutTheSameHour(String operation, String field, double hour, boolean usual) {
        habits.learn(job("score.today", at(0, 23.5)));
        habits.learn(job("score.today", at(1, 23.5)));
        assertThat(habits.usualFor(run("job", Outcome.FINISHED, operation, field, at(2, hour)))
                        .isPresent())
                .isEqualTo(usual);
    }

    @Test
    void aJobThatRunsTwiceADayIsAHabitAtBothHours() {
        for (int day = 0; day < 2; day++) {
            habits.learn(job("score", at(day, 3)));
            habits.learn(job("score", at(day, 15)));
        }
        assertThat(List.of(3, 9, 15))
                .map(hour -> habits.usualFor(job("score", at(2, hour))).isPresent())
                .containsExactly(true, false, true);
    }

    @ParameterizedTest
    @CsvSource({"fanout_interrupted, CLEARED", "election_storm, CLEARED", "reshard, ABORTED"})
    void damageIsNeverAHabitEvenIfOneWasStored(String kind, Outcome outcome) {
        habits.restore(stored(kind));
        for (int day = 2; day < 6; day++) {
            Finding damage = run(kind, outcome, "updateMany", "score", at(day, 3));
            assertThat(habits.usualFor(damage)).isEmpty();
            habits.learn(damage);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "data_loss, CLEARED, true",
        "data_loss, NO_REPAIR_SEEN, false",
        "data_loss, LOST_SIGHT, false",
        "data_loss, SUBJECT_GONE, false",
        "job, NO_REPAIR_SEEN, false"
    })
    void aLossIsAHabitOnlyIfItWasRepairedEachNight(String kind, Outcome outcome, boolean usual) {
        for (int day = 0; day < 2; day++) {
            habits.learn(
                    run(kind, Outcome.NO_REPAIR_SEEN, "drop", "", at(day, 3)).ended(outcome, at(day, 4)));
        }
        assertThat(habits.usualFor(run(kind, Outcome.NO_REPAIR_SEEN, "drop", "", at(2, 3)))
                        .isPresent())
                .isEqualTo(usual);
    }

    private static Habit stored(String kind) {
        return new Habit(
                new Habit.Job(kind, AlertRule.AT_ONCE, Facts.ORDERS.toString(), null, ""),
                List.of(
                        new Habit.Run(at(0, 3).toEpochMilli(), OptionalDouble.empty(), 0),
                        new Habit.Run(at(1, 3).toEpochMilli(), OptionalDouble.empty(), 0)));
    }

    @Test
    void aStoredHabitOfUnknownWorkBecomesThatOfTheNextJobAtItsHour() {
        habits.restore(stored("job"));
        assertThat(habits.usualFor(job("score", at(2, 3)))).isPresent();
        habits.learn(job("score", at(2, 3)));
        assertThat(habits.usualFor(job("score", at(3, 3))).orElseThrow().days()).isEqualTo(3);
        assertThat(habits.usualFor(job("price", at(3, 3)))).isEmpty();
    }

    @Test
    void aRunThatAWrongClockDatedInTheFutureSwallowsNoLaterOnes() {
        habits.learn(job("score", at(36, 3)));
        habits.learn(job("score", at(0, 3)));
        habits.learn(job("score", at(1, 3)));
        assertThat(habits.usualFor(job("score", at(2, 3))).orElseThrow().days()).isEqualTo(2);
    }
}
