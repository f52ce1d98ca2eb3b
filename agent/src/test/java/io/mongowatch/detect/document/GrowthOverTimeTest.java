package io.mongowatch.detect.document;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.SECONDS_TO_LIMIT;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.EstimatedGrowth;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.Write;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Growth as it comes in the field: slow, with pauses, in many documents, by inserts, and up to the limit. */
class GrowthOverTimeTest {
    private static final int HOUR = 3600;
    private static final int DAY = 24 * HOUR;
    private static final Key CHAT = Facts.key("{_id: 1}");

    private final Rig rig = new Rig(DocumentGrowth::new, this::answer);
    private final Map<Key, Double> sizes = new HashMap<>(Map.of(CHAT, 2.0 * MIB));
    private final List<Write> unread = new ArrayList<>();
    private final Set<String> episodes = new HashSet<>();
    private final Set<Severity> alerted = new HashSet<>();
    private int elements = 10_000;
    private int stride;
    private int answerAgeSeconds;

    private Observation answer(Probe probe) {
        DocumentId id = (DocumentId) probe.subject();
        double size = sizes.getOrDefault(id.key(), 0.0);
        return probe instanceof Probe.SizeFields
                ? new Answer.FieldSizes(id, Map.of(id.key().equals(CHAT) ? "log" : "state.turns", size))
                : new Answer.DocumentSize(rig.millis() - answerAgeSeconds * 1000L, id, size);
    }

    /** The server refuses a push that does not fit. */
    private void push(Key key, double bytes) {
        if (bytes > 0 && sizes.get(key) + bytes <= DocumentId.LIMIT_BYTES) {
            sizes.merge(key, bytes, Double::sum);
            unread.add(Facts.update(rig.millis(), Facts.ORDERS, key, "log." + elements++, (int) bytes, 1));
        }
    }

    private void insert(int bytes) {
        insert(rig.millis(), bytes);
    }

    private void insert(long atMillis, int bytes) {
        Key key = Facts.key("{_id: " + elements++ + "}");
        sizes.put(key, (double) bytes);
        unread.add(new Write(atMillis, Facts.ORDERS, Write.Op.INSERT, key, 1, bytes, List.of(), "", 0));
    }

    /** Lets time pass in steps. In each the script is given the seconds since the test began. */
    private void run(int seconds, int step, IntConsumer script) {
        if (step != stride) {
            stride = step;
            rig.stride(step);
        }
        for (int done = 0; done < seconds; done += step) {
            rig.run(step, () -> {
                script.accept(rig.second());
                rig.emit(Facts.replicaSet("a"), Facts.batch(rig.millis(), "a", List.copyOf(unread)));
                unread.clear();
            });
            for (Finding finding : rig.snapshot().findings()) {
                episodes.add(finding.episode().id());
                if (finding.alerting().on()) {
                    alerted.add(finding.severity());
                }
            }
        }
    }

    /** Grows in steps. A pause is watched at that step for its first ten minutes, and hourly after that. */
    private void grow(int seconds, int step, IntToDoubleFunction bytesPerSecond) {
        int end = rig.second() + seconds;
        while (rig.second() < end) {
            int now = rig.second();
            boolean longPause = now + HOUR <= end
                    && IntStream.iterate(now - 600, at -> at <= now + HOUR, at -> at + step)
                            .allMatch(at -> bytesPerSecond.applyAsDouble(at) == 0);
            if (longPause) {
                rest(HOUR, HOUR);
            } else {
                run(step, step, second -> push(CHAT, step * bytesPerSecond.applyAsDouble(second)));
            }
        }
    }

    private void rest(int seconds, int step) {
        run(seconds, step, second -> {});
    }

    private double secondsLeft() {
        return rig.finding().get(SECONDS_TO_LIMIT).orElseThrow();
    }

    private double room() {
        return DocumentId.LIMIT_BYTES - sizes.get(CHAT);
    }

    private static double officeHours(int second) {
        return second / DAY % 7 < 5 && second % DAY >= 9 * HOUR && second % DAY < 17 * HOUR ? 20 : 0;
    }

    @Test
    void twentyKilobytesAnHourIsOneTicketWeeksAhead() {
        grow(3 * DAY, 900, second -> 20_000.0 / HOUR);
        assertThat(episodes).hasSize(1);
        assertThat(alerted).containsExactly(Severity.WARNING);
        assertThat(secondsLeft()).isCloseTo(room() / 20_000 * HOUR, withinPercentage(3));
    }

    @Test
    void officeHoursAreOneEpisodeAndTheForecastKnowsTheWeekend() {
        Set<Integer> restarts = Set.of(4 * DAY, 5 * DAY, 6 * DAY, 13 * DAY / 2, 10 * DAY);
        Set<Integer> checks = Set.of(8 * DAY, 10 * DAY, 12 * DAY, 13 * DAY, 20 * DAY);
        while (rig.second() < 20 * DAY) {
            grow(DAY / 2, 300, GrowthOverTimeTest::officeHours);
            if (checks.contains(rig.second())) {
                int truth = 0;
                for (double left = room(); left > 0; left -= 60 * officeHours(rig.second() + truth)) {
                    truth += 60;
                }
                assertThat(secondsLeft()).as("on day %d", rig.second() / DAY).isCloseTo(truth, withinPercentage(8));
            }
            if (restarts.contains(rig.second())) {
                rig.restart();
            }
        }

        assertThat(episodes).hasSize(1);
        assertThat(alerted).containsExactly(Severity.WARNING);
    }

    @Test
    void beforeAWholeWeekTheForecastIsARange() {
        grow(4 * DAY, 300, GrowthOverTimeTest::officeHours);
        assertThat(rig.finding().summary())
                .endsWith("in about 19.5 days (14 days to 27 days); the field log grows with pauses.");
    }

    @Test
    void aPauseOfFiveMinutesDoesNotStretchTheForecast() {
        grow(60, 1, second -> 500);
        rest(300, 1);
        grow(10, 1, second -> 500);
        assertThat(secondsLeft()).isCloseTo(room() / 500, withinPercentage(20));
        assertThat(rig.evidence()).containsKey("latest_seconds_to_limit");
    }

    @Test
    void aReportBuiltInFortySecondsNeverAlertsNorDoesALaterEditOfIt() {
        sizes.put(CHAT, 0.0);
        rest(40, 1);
        grow(40, 1, second -> 75_000);
        assertThat(rig.finding().severity()).isEqualTo(Severity.WARNING);
        rest(60, 1);
        rest(840, 10);
        assertThat(rig.findings()).isEmpty();
        run(1, 1, second -> push(CHAT, 3000));
        rest(900, 10);
        rest(3 * HOUR, 300);
        assertThat(alerted).isEmpty();
    }

    @Test
    void aQuarterHourOfSmallEditsTroublesNobody() {
        grow(900, 10, second -> 4);
        rest(HOUR, 300);
        rest(2 * DAY, HOUR);
        assertThat(alerted).isEmpty();
        assertThat(rig.findings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "2, 1000, 590, WARNING",
        "2, 1000, 660, CRITICAL",
        "2, 100000, 60, WARNING",
        "2, 100000, 80, CRITICAL",
        "8.1, 1000, 30, CRITICAL",
        "8.1, 300, 700, WARNING"
    })
    void aForecastPagesOnlyOnEvidence(double mib, int bytesPerSecond, int seconds, Severity severity) {
        sizes.put(CHAT, mib * MIB);
        grow(seconds, 1, second -> bytesPerSecond);
        assertThat(rig.finding().severity()).isEqualTo(severity);
    }

    /** Each size is then as old as a round when it is judged, and the document has been written since. */
    @ParameterizedTest
    @ValueSource(ints = {5, 15, 60})
    void aBusyDocumentIsReportedEvenIfTheRoundsAreFarApart(int roundSeconds) {
        answerAgeSeconds = roundSeconds;
        grow(900, roundSeconds, second -> 1000);

        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
    }

    @Test
    void aRunawayAfterWeeksOfSlowGrowthPagesWithinTenMinutes() {
        grow(15 * DAY, HOUR, second -> 3);
        assertThat(alerted).containsExactly(Severity.WARNING);
        grow(600, 5, second -> 2000);
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
        assertThat(episodes).hasSize(1);
    }

    @Test
    void aNightlyBatchPagesOnItsFirstNightAtMost() {
        IntToDoubleFunction batch = second -> second % DAY < 1200 ? 1000 : 0;
        grow(DAY / 2, 30, batch);
        alerted.clear();
        grow(5 * DAY, 30, batch);
        assertThat(alerted).containsExactly(Severity.WARNING);
        assertThat(episodes).hasSize(1);
    }

    @Test
    void aDocumentThatHasFilledStaysCriticalInTheSameEpisodeUntilItShrinks() {
        sizes.put(CHAT, 15.0 * MIB);
        grow(400, 1, second -> 8.0 * KIB);
        rig.restart();
        rest(HOUR, 600);
        rest(6 * DAY, HOUR);
        assertThat(rig.finding().summary())
                .isEqualTo("A document of 16 MiB in shop.orders has no room left, so writes that add to it fail;"
                        + " the field log grew.");
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
        assertThat(episodes).hasSize(1);

        sizes.put(CHAT, 2.0 * MIB);
        run(60, 1, second -> unread.add(Facts.update(rig.millis(), Facts.ORDERS, CHAT, "log", 10, 1)));
        assertThat(rig.findings()).isEmpty();
        grow(40, 1, second -> 1000);
        assertThat(rig.findings()).hasSize(1);
    }

    @Test
    void aRunThatHasStoppedIsOverAfterALongWeekend() {
        grow(8 * HOUR, 60, second -> 100);
        rest(HOUR, 600);
        rest(4 * DAY - 2 * HOUR, HOUR);
        assertThat(rig.snapshot().findings())
                .singleElement()
                .matches(finding -> finding.diagnosis().course().paused());
        rest(2 * HOUR, 600);
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void manyDocumentsAreOneFindingWithTheirCountAndTheWorst() {
        List<Key> threads = IntStream.range(2, 302)
                .mapToObj(id -> Facts.key("{_id: " + id + "}"))
                .toList();
        threads.forEach(key -> sizes.put(key, 1.1e6));
        sizes.put(CHAT, 7e6);
        run(400, 1, second -> {
            IntStream.range(0, threads.size())
                    .filter(i -> i % 20 == second % 20)
                    .forEach(i -> push(threads.get(i), 2000));
            push(CHAT, second % 20 == 0 ? 2000 : 0);
        });
        assertThat(rig.finding().summary())
                .startsWith("301 documents in shop.orders keep growing in the field log;"
                        + " the worst, of 6.7 MiB, reaches 16 MiB in about 27 hours");
        assertThat(rig.finding().get(DOCUMENT_KEY)).contains(CHAT);
        assertThat(rig.evidence()).containsEntry("affected_documents", "301");

        sizes.put(CHAT, 0.0);
        unread.add(new Write(rig.millis(), Facts.ORDERS, Write.Op.DELETE, CHAT, 1, 0, List.of(), "", 0));
        rest(60, 1);
        assertThat(rig.evidence()).containsEntry("affected_documents", "300");
        assertThat(episodes).hasSize(1);
    }

    @Test
    void insertsThatKeepGettingLargerAreGrowthAlsoAcrossARestart() {
        IntConsumer copies = second -> {
            if (second % 15 == 1) {
                insert(2_000_000 + second / 15 * 100_000);
            }
        };
        run(120, 1, copies);
        assertThat(rig.finding().summary())
                .isEqualTo("The documents inserted into shop.orders keep getting larger in the field state;"
                        + " the latest has 2.6 MiB, and the next in line reaches 16 MiB in about 35 minutes.");
        rig.restart();
        run(600, 1, copies);
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
        assertThat(episodes).hasSize(1);
        rest(DAY, 600);
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void anInsertThatComesBeforeTheFirstRoundAfterARestartContinuesItsSuccession() {
        run(120, 15, second -> insert(2_000_000 + second * 10_000));
        rig.restart();
        run(15, 15, second -> insert(2_000_000 + second * 10_000));

        assertThat(rig.finding().get(SIZE_BYTES)).contains(3_350_000.0);
        assertThat(rig.finding().get(DOCUMENT_KEY)).contains(Facts.key("{_id: " + (elements - 1) + "}"));
        assertThat(episodes).hasSize(1);
    }

    @Test
    void oneGrowingSuccessionIsFoundAmongSmallerInserts() {
        Random random = new Random(1);
        run(
                600,
                5,
                second -> insert(second % 15 == 0 ? 2_000_000 + second * 5000 : 1_100_000 + random.nextInt(800_000)));
        assertThat(rig.evidence()).containsEntry("cause", "growing_inserts");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void uploadsOfAnySizeAreNoGrowth(int seed) {
        Random random = new Random(seed);
        run(7 * DAY, 900, second -> {
            for (int ago = 600; ago >= 0; ago -= 300) {
                insert(rig.millis() - ago * 1000L, 1_100_000 + random.nextInt(6_000_000));
            }
        });
        assertThat(episodes).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {5, 300, 1200})
    void aValueOfVaryingSizeNeverAlertsHoweverSeldomItIsSaved(int interval) {
        Random random = new Random(interval);
        run(2000 * interval, interval, second -> {
            sizes.put(CHAT, 1_950_000.0 + random.nextInt(100_000));
            unread.add(Facts.update(
                    rig.millis(), Facts.ORDERS, CHAT, "log", sizes.get(CHAT).intValue(), 1));
        });
        rest(HOUR, 60);
        assertThat(alerted).isEmpty();
    }

    /** Three days of 20 KB an hour, which end at the present size. */
    private void lookBack() {
        long first = rig.millis() - 72 * HOUR * 1000L;
        List<Point> past = IntStream.rangeClosed(0, 36)
                .mapToObj(step -> new Point(first + step * 2000L * HOUR, 2.0 * MIB - (36 - step) * 40_000))
                .toList();
        rig.emit(new EstimatedGrowth(new TrackedDocument(Facts.ORDERS, CHAT, "a", "log", past, 0)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anEstimatedPastGivesAForecastAtOnceAndAnAlertOnlyWhenItGrowsOn(boolean measuredFirst) {
        if (measuredFirst) {
            rig.emit(new Answer.DocumentSize(rig.millis() - 1, new DocumentId(Facts.ORDERS, CHAT), 2.0 * MIB));
        }
        lookBack();
        rest(60, 1);
        rest(840, 10);
        assertThat(secondsLeft()).isCloseTo(room() / 20_000 * HOUR, withinPercentage(5));
        assertThat(rig.evidence()).containsEntry("estimated", "yes").containsEntry("field", "log");
        assertThat(alerted).isEmpty();
        grow(600, 60, second -> 20_000.0 / HOUR);
        assertThat(alerted).containsExactly(Severity.WARNING);
        assertThat(episodes).hasSize(1);
    }

    @Test
    void anEstimatedPastDoesNotAlertAfterARestart() {
        lookBack();
        rest(60, 1);
        rest(840, 10);
        rig.restart();
        rest(60, 1);
        rest(HOUR, 30);
        assertThat(alerted).isEmpty();
    }

    @Test
    void aSizeThatTheSweepReadOnALateSecondaryDoesNotEndARun() {
        lookBack();
        grow(600, 1, second -> 1000);
        rig.emit(new Answer.DocumentSize(rig.millis(), new DocumentId(Facts.ORDERS, CHAT), 0.1 * MIB, true));
        grow(2, 1, second -> 1000);
        assertThat(rig.evidence()).containsEntry("field", "log");
        assertThat(episodes).hasSize(1);
    }
}
