package io.mongowatch.engine;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Episode;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.BoundedMap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Learns recurring jobs from the episodes that have ended. */
final class Habits {
    private static final int MAX_PLACES = 1000;
    private static final int MAX_APPLICATIONS = 4;
    private static final int MAX_RUNS = 14;
    private static final long KEPT_MILLIS = Duration.ofDays(35).toMillis();

    /** Runs closer than this are on one day, wherever midnight falls. It leaves a daily job some hours of play. */
    private static final long SAME_DAY_MILLIS = Duration.ofHours(18).toMillis();

    private static final double ALIKE_FACTOR = 2;

    /** By the job without its application. */
    private final Map<Habit.Job, Map<String, Habit>> byPlace = new BoundedMap<>(MAX_PLACES);

    /** The middle size and the longest time of the runs that are alike. */
    record Usual(int days, OptionalDouble size, double seconds) {}

    void restore(Habit habit) {
        applications(habit.job()).put(habit.job().appName(), habit);
    }

    private Map<String, Habit> applications(Habit.Job job) {
        return byPlace.computeIfAbsent(anyApplication(job), unused -> new BoundedMap<>(MAX_APPLICATIONS));
    }

    void learn(Finding ended) {
        Habit.Job job = jobOf(ended.diagnosis());
        Episode episode = ended.episode();
        Habit.Run run =
                new Habit.Run(episode.startedAt().toEpochMilli(), episode.peak().size(), episode.activeSeconds());
        Habit known = applications(job).get(job.appName());
        List<Habit.Run> runs = new ArrayList<>(known == null ? List.of() : known.runs());
        if (!runs.isEmpty() && run.startedMillis() - runs.get(runs.size() - 1).startedMillis() < SAME_DAY_MILLIS) {
            Habit.Run earlier = runs.remove(runs.size() - 1);
            run = new Habit.Run(
                    earlier.startedMillis(),
                    DoubleStream.concat(earlier.size().stream(), run.size().stream())
                            .max(),
                    Math.max(earlier.seconds(), run.seconds()));
        }
        runs.add(run);
        restore(new Habit(job, List.copyOf(runs.subList(Math.max(0, runs.size() - MAX_RUNS), runs.size()))));
    }

    /** What is usual for a finding's job, if it ran at a like size on two earlier days. The middle size ignores a freak night. */
    Optional<Usual> usualFor(Finding finding) {
        long onset = finding.startedAt().toEpochMilli();
        List<Habit.Run> runs = earlierRuns(finding)
                .filter(run -> onset - run.startedMillis() >= SAME_DAY_MILLIS)
                .sorted(Comparator.comparingDouble(run -> run.size().orElse(0)))
                .toList();
        if (runs.isEmpty()) {
            return Optional.empty();
        }
        OptionalDouble middle = runs.get((runs.size() - 1) / 2).size();
        List<Habit.Run> alike = runs.stream()
                .filter(run -> areAlike(run.size().orElse(0), middle.orElse(0)))
                .sorted(Comparator.comparingLong(Habit.Run::startedMillis))
                .toList();
        int days = countDays(alike);
        return days < 2
                ? Optional.empty()
                : Optional.of(new Usual(
                        days,
                        middle,
                        alike.stream().mapToDouble(Habit.Run::seconds).max().orElse(0)));
    }

    private static boolean areAlike(double first, double second) {
        return Math.max(first, second) <= ALIKE_FACTOR * Math.min(first, second);
    }

    /** One day can have a run with the application's name and one without. */
    private static int countDays(List<Habit.Run> oldestFirst) {
        int days = 0;
        long next = Long.MIN_VALUE;
        for (Habit.Run run : oldestFirst) {
            if (run.startedMillis() >= next) {
                days++;
                next = run.startedMillis() + SAME_DAY_MILLIS;
            }
        }
        return days;
    }

    /** The runs of the last 35 days. A short write is not always caught running, so an unknown application matches any. */
    Stream<Habit.Run> earlierRuns(Finding finding) {
        Habit.Job job = jobOf(finding.diagnosis());
        long oldest = finding.startedAt().toEpochMilli() - KEPT_MILLIS;
        return byPlace.getOrDefault(anyApplication(job), Map.of()).values().stream()
                .filter(habit -> job.appName().isEmpty()
                        || habit.job().appName().isEmpty()
                        || job.appName().equals(habit.job().appName()))
                .flatMap(habit -> habit.runs().stream())
                .filter(run -> run.startedMillis() >= oldest);
    }

    List<Habit> all() {
        return byPlace.values().stream()
                .flatMap(habits -> habits.values().stream())
                .toList();
    }

    private static Habit.Job jobOf(Diagnosis diagnosis) {
        return new Habit.Job(
                diagnosis.kind(),
                diagnosis.course().alerts(),
                Objects.toString(diagnosis.namespace(), diagnosis.shard()),
                diagnosis.get(EvidenceKeys.APP_NAME).orElse(""));
    }

    private static Habit.Job anyApplication(Habit.Job job) {
        return new Habit.Job(job.kind(), job.alerts(), job.place(), "");
    }
}
