package io.mongowatch.lab.month;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.model.Unit.SECONDS;
import static java.util.stream.Collectors.joining;

import io.mongowatch.finding.Episode;
import io.mongowatch.finding.Finding;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Holds a month's episodes and alerts against what was planted. */
final class Judge {
    private static final int MAX_NEEDLESS_TICKETS = 1;
    private static final double MAX_FORECAST_ERROR = 0.2;

    /** Until a whole week has been seen, nothing can tell whether it grows at weekends. */
    private static final long HISTORY_FOR_FORECAST = Days.WEEK;
    /** The forecast is of a day, so one day off is always within the target. */
    private static final double LEAST_MILLIS_LEFT = Days.DAY / MAX_FORECAST_ERROR;

    private static final long MAX_HEAP_GROWTH = 8 * MIB;
    private static final long MAX_STORE_BYTES = 256_000_000;
    /** Elections and catching up blind a detector for minutes. Any longer, and its silence would prove nothing. */
    private static final long MAX_BLIND_MILLIS = 3 * Days.HOUR;

    private final Plan plan;
    private final List<Fault> watched;
    private final Pager pager;
    private final List<Finding> episodes;
    private final List<String> misses = new ArrayList<>();

    Judge(Plan plan, Set<String> kinds, Pager pager, List<Finding> episodes) {
        this.plan = plan;
        watched = plan.faults.stream()
                .filter(fault -> kinds.containsAll(fault.kinds()))
                .toList();
        this.pager = pager;
        this.episodes = episodes;
    }

    Score score(long seed, Score.Cost cost) {
        Score.Alerts alerts = judgeAlerts();
        Score.Detections detections = judgeFaults();
        List<Double> forecastErrors = watched.contains(plan.slowDocument.fault()) ? judgeForecasts() : List.of();
        int errors = judgeDetectors();
        judgeCost(cost);
        List<String> story = Stream.of(
                        plan.faults.stream().map(fault -> "fault: " + fault),
                        plan.restarts.stream()
                                .map(restart -> "agent " + (restart.killed() ? "killed " : "stopped ")
                                        + Days.format(restart.stopMillis()) + ", back "
                                        + Days.format(restart.startMillis())),
                        episodes.stream().map(this::describe))
                .flatMap(lines -> lines)
                .toList();
        return new Score(seed, alerts, detections, forecastErrors, errors, cost, List.copyOf(misses), story);
    }

    private Score.Alerts judgeAlerts() {
        Set<String> stored =
                episodes.stream().map(finding -> finding.episode().id()).collect(Collectors.toSet());
        List<String> firstNights = episodes.stream()
                .filter(finding -> finding.kind().equals("fanout_storm")
                        && plan.routine.accounts.namespace.equals(
                                finding.diagnosis().namespace()))
                .limit(2)
                .map(finding -> finding.episode().id())
                .toList();
        List<String> needless = new ArrayList<>();
        int pages = 0;
        int learning = 0;
        int effects = 0;
        for (Pager.Alert alert : pager.alerts.values()) {
            Finding finding = alert.finding();
            if (!stored.contains(finding.episode().id())) {
                misses.add("an episode that alerted is not in the history: " + describe(finding));
            }
            if (plan.faults.stream().anyMatch(fault -> fault.isShownBy(finding))) {
                continue;
            }
            if (plan.faults.stream().anyMatch(fault -> fault.explains(finding))) {
                effects++;
            } else if (alert.paged()) {
                pages++;
                misses.add("a page without a fault: " + describe(finding));
            } else if (firstNights.contains(finding.episode().id())) {
                learning++;
            } else {
                needless.add(describe(finding));
            }
        }
        if (needless.size() > MAX_NEEDLESS_TICKETS) {
            misses.add(needless.size() + " needless tickets:" + listed(needless));
        }
        return new Score.Alerts(pages, needless.size(), learning, effects);
    }

    private Score.Detections judgeFaults() {
        int once = 0;
        int alerted = 0;
        for (Fault fault : watched) {
            List<Finding> own = episodes.stream().filter(fault::isShownBy).toList();
            String details = fault + listed(own.stream().map(this::describe).toList());
            if (own.size() == 1) {
                once++;
                judgeEnd(fault, own.get(0), details);
            } else {
                misses.add(own.size() + " episodes for " + details);
            }
            if (own.stream()
                    .anyMatch(finding ->
                            pager.alerts.containsKey(finding.episode().id()))) {
                alerted++;
            } else if (!own.isEmpty()) {
                misses.add("no alert for " + details);
            }
        }
        return new Score.Detections(watched.size(), once, alerted);
    }

    /** One episode is not enough if it ends while the fault goes on, or outlives it by a day. */
    private void judgeEnd(Fault fault, Finding finding, String details) {
        Instant resolved = finding.resolvedAt();
        long ended = resolved == null ? plan.end : resolved.toEpochMilli();
        if (ended < Math.min(plan.end, fault.endMillis()) - Days.MINUTE) {
            misses.add("the episode ended early for " + details);
        } else if (ended > fault.endMillis() + Days.DAY) {
            misses.add("the episode ended late for " + details);
        }
    }

    private List<Double> judgeForecasts() {
        Plan.SlowDocument document = plan.slowDocument;
        List<Double> errors = new ArrayList<>();
        List<String> wrong = new ArrayList<>();
        for (Pager.Forecast forecast : pager.forecasts) {
            long at = forecast.atMillis();
            if (at < document.largeMillis() + HISTORY_FOR_FORECAST || at >= document.fullMillis()) {
                continue;
            }
            double left = (double) (document.fullMillis() - at);
            double error = forecast.secondsLeft()
                    .map(said -> Math.abs(said * 1000 - left) / Math.max(left, LEAST_MILLIS_LEFT))
                    .orElse(Double.POSITIVE_INFINITY);
            errors.add(error);
            if (error > MAX_FORECAST_ERROR) {
                wrong.add(Days.format(at) + ", with " + SECONDS.format((at - document.largeMillis()) / 1000.0)
                        + " of history: said "
                        + forecast.secondsLeft().map(SECONDS::format).orElse("nothing") + ", and it took "
                        + SECONDS.format(left / 1000));
            }
        }
        if (!wrong.isEmpty()) {
            misses.add(wrong.size() + " of " + errors.size() + " forecasts are off for " + document.fault()
                    + listed(wrong));
        }
        return errors;
    }

    private int judgeDetectors() {
        pager.errors.forEach((kind, count) -> {
            if (count > 0) {
                misses.add(kind + " failed " + COUNT.format(count) + " times");
            }
        });
        pager.blindness.forEach((kind, blind) -> {
            if (blind.millis() > MAX_BLIND_MILLIS) {
                misses.add(kind + " was blind for " + SECONDS.format(blind.millis() / 1000.0) + ": " + blind.reason());
            }
        });
        return pager.errors.values().stream().mapToInt(Double::intValue).sum();
    }

    private void judgeCost(Score.Cost cost) {
        long growth = Collections.max(cost.heapBytes()) - cost.heapBytes().get(0);
        if (growth > MAX_HEAP_GROWTH) {
            misses.add("the heap grew by " + BYTES.format((double) growth) + " after the first week");
        }
        if (cost.storeBytes() > MAX_STORE_BYTES) {
            misses.add("the store takes " + BYTES.format((double) cost.storeBytes()));
        }
    }

    private String describe(Finding finding) {
        Episode episode = finding.episode();
        Pager.Alert alert = pager.alerts.get(episode.id());
        Instant resolved = finding.resolvedAt();
        return Days.format(episode.detectedAt().toEpochMilli())
                + (resolved == null ? "" : " to " + Days.format(resolved.toEpochMilli()))
                + " " + episode.peak().severity().label() + " " + finding.kind() + ": " + finding.summary()
                + (alert == null
                        ? ""
                        : " [" + (alert.paged() ? "paged " : "ticket ") + Days.format(alert.atMillis()) + ": "
                                + alert.finding().alerting().reason() + "]");
    }

    /** The first and last few, each on a line of its own. */
    private static String listed(List<String> lines) {
        int size = lines.size();
        return IntStream.range(0, size)
                .filter(i -> i <= 4 || i >= size - 2)
                .mapToObj(i -> "\n    " + (i == 4 && size > 7 ? "and " + (size - 6) + " more" : lines.get(i)))
                .collect(joining());
    }
}
