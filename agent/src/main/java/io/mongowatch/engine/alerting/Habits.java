package io.mongowatch.engine.alerting;

import io.mongowatch.engine.run.Room;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Episode;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.FieldPaths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Learns recurring jobs from the episodes that have ended. */
final class Habits {
    private static final int MAX_PLACES = 1000;
    private static final int MAX_APPLICATIONS = 4;
    private static final int MAX_RUNS = 14;
    private static final int MAX_FIELDS = 8;
    private static final long KEPT_MILLIS = Duration.ofDays(35).toMillis();

    /** Runs closer than this are on one day, wherever midnight falls. It leaves a daily job some hours of play. */
    private static final long SAME_DAY_MILLIS = Duration.ofHours(18).toMillis();

    private static final double ALIKE_FACTOR = 2;

    /** The kinds that are failures whatever their outcome. */
    private static final Set<String> DAMAGE = Set.of("fanout_interrupted", "election_storm", "validator_violations");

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
        if (isDamage(ended.diagnosis()) || isUnrepaired(ended)) {
            return;
        }
        Habit.Job job = jobOf(ended.diagnosis());
        Episode episode = ended.episode();
        Habit.Run run =
                new Habit.Run(episode.startedAt().toEpochMilli(), episode.peak().size(), episode.activeSeconds());
        Habit known = applications(job).get(job.appName());
        List<Habit.Run> runs = new ArrayList<>(known == null ? List.of() : known.runs());
        adopt(job, run.startedMillis()).forEach(earlier -> add(earlier, runs));
        add(run, runs);
        runs.sort(Comparator.comparingLong(Habit.Run::startedMillis));
        restore(new Habit(job, List.copyOf(runs.subList(Math.max(0, runs.size() - MAX_RUNS), runs.size()))));
    }

    /** Runs do not come in order: a look back brings older ones, and a wrong clock may have dated one in the future. */
    private static void add(Habit.Run run, List<Habit.Run> runs) {
        for (int i = 0; i < runs.size(); i++) {
            if (Math.abs(run.startedMillis() - runs.get(i).startedMillis()) < SAME_DAY_MILLIS) {
                runs.set(i, runs.get(i).and(run));
                return;
            }
        }
        runs.add(run);
    }

    /** Stored runs whose work is not known go to the first job that ends at their hour, and then excuse no other. */
    private List<Habit.Run> adopt(Habit.Job job, long startedMillis) {
        List<Habit.Run> adopted = new ArrayList<>();
        for (Habit habit : habitsOf(anyWork(job)).toList()) {
            Map<Boolean, List<Habit.Run>> atHour =
                    habit.runs().stream().collect(Collectors.partitioningBy(run -> run.isAtHourOf(startedMillis)));
            adopted.addAll(atHour.getOrDefault(true, List.of()));
            List<Habit.Run> rest = atHour.getOrDefault(false, List.of());
            if (rest.isEmpty()) {
                applications(habit.job()).remove(habit.job().appName());
            } else {
                restore(new Habit(habit.job(), rest));
            }
        }
        return adopted;
    }

    /** Something that went wrong is no job, however often it does. */
    private static boolean isDamage(Diagnosis diagnosis) {
        return DAMAGE.contains(diagnosis.kind()) || diagnosis.course().outcome() == Outcome.ABORTED;
    }

    /** Emptying a collection is part of a job only if the documents are seen to come back. */
    private static boolean isUnrepaired(Finding ended) {
        Episode.End end = ended.episode().end();
        return end != null
                && (ended.kind().equals("data_loss")
                        ? end.outcome() != Outcome.CLEARED
                        : end.outcome() == Outcome.NO_REPAIR_SEEN);
    }

    /**
     * What is usual for a finding's job, if it ran at that hour and a like size on two earlier days. The middle size
     * ignores a freak night.
     */
    Optional<Usual> usualFor(Finding finding) {
        long onset = finding.startedAt().toEpochMilli();
        List<Habit.Run> runs = earlierRuns(finding)
                .filter(run -> onset - run.startedMillis() >= SAME_DAY_MILLIS && run.isAtHourOf(onset))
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

    /** The runs of the last 35 days, at any hour. */
    Stream<Habit.Run> earlierRuns(Finding finding) {
        if (isDamage(finding.diagnosis())) {
            return Stream.empty();
        }
        Habit.Job job = jobOf(finding.diagnosis());
        long onset = finding.startedAt().toEpochMilli();
        return Stream.concat(habitsOf(job), habitsOf(anyWork(job)))
                .flatMap(habit -> habit.runs().stream())
                .filter(run -> run.startedMillis() >= onset - KEPT_MILLIS)
                .filter(run -> run.startedMillis() < onset + SAME_DAY_MILLIS);
    }

    /** A short write is not always caught running, so an unknown application matches any. */
    private Stream<Habit> habitsOf(Habit.Job job) {
        return byPlace.getOrDefault(anyApplication(job), Map.of()).values().stream()
                .filter(habit -> job.appName().isEmpty()
                        || habit.job().appName().isEmpty()
                        || job.appName().equals(habit.job().appName()));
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
                Room.placeOf(diagnosis),
                workOf(diagnosis),
                diagnosis.get(EvidenceKeys.APP_NAME).orElse(""));
    }

    /** Deeper segments can be map keys, which differ from run to run and must not be stored. */
    private static String workOf(Diagnosis diagnosis) {
        Stream<String> fields = Stream.concat(
                        diagnosis.get(EvidenceKeys.FIELDS).orElse(List.of()).stream(),
                        diagnosis.get(EvidenceKeys.FIELD).stream())
                .map(FieldPaths::sayable)
                .distinct()
                .sorted()
                .limit(MAX_FIELDS);
        return Stream.concat(diagnosis.get(EvidenceKeys.OPERATION).stream(), fields)
                .collect(Collectors.joining(" "));
    }

    private static Habit.Job anyApplication(Habit.Job job) {
        return new Habit.Job(job.kind(), job.alerts(), job.place(), job.work(), "");
    }

    private static Habit.Job anyWork(Habit.Job job) {
        return new Habit.Job(job.kind(), job.alerts(), job.place(), null, job.appName());
    }
}
