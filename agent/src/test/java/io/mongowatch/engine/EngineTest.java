package io.mongowatch.engine;

import static io.mongowatch.finding.Severity.CRITICAL;
import static io.mongowatch.finding.Severity.WARNING;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Severity;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Role;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.source.BsonKey;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class EngineTest {
    private static final Namespace ORDERS = new Namespace("shop", "orders");
    private final Map<String, Severity> firing = new HashMap<>();
    private final Set<String> throwing = new HashSet<>();
    private long now = 1_000_000;
    private Tuning tuning = Tuning.DEFAULT;
    private SourceHealth.State stream = SourceHealth.State.FINE;
    private final Engine engine = new Engine(
            "prod",
            false,
            List.of(scripted("cause", List.of()), scripted("effect", List.of("cause"))),
            new Inventory(),
            () -> tuning,
            probe -> {},
            now);

    private Supplier<Detector> scripted(String kind, List<String> causedBy) {
        DetectorSpec spec = new DetectorSpec(
                kind, "", "", "", "", List.of(Source.STREAM), ofSeconds(5), List.of(), List.of(), causedBy);
        return () -> new Detector() {
            @Override
            public DetectorSpec spec() {
                return spec;
            }

            @Override
            public void assess(Assessment round) {
                if (throwing.contains(kind)) {
                    throw new IllegalStateException();
                }
                if (firing.containsKey(kind)) {
                    round.diagnoses()
                            .add(spec.diagnose(firing.get(kind), ORDERS)
                                    .in(ORDERS)
                                    .confirmedBy(Confirm.of("")));
                }
            }
        };
    }

    @BeforeEach
    void watch() {
        engine.assume(new Role(true, "me"), now);
    }

    private Snapshot after(int seconds) {
        Snapshot snapshot = null;
        for (int i = 0; i < seconds; i++) {
            now += 1000;
            engine.observe(SourceHealth.lasting(Source.TOPOLOGY, "", SourceHealth.State.FINE, ""), now);
            engine.observe(
                    SourceHealth.lasting(Source.STREAM, "s1", stream, stream == SourceHealth.State.FINE ? "" : "away"),
                    now);
            snapshot = engine.tick(now, 0);
        }
        return snapshot;
    }

    private static List<CheckStatus.State> states(Snapshot snapshot) {
        return snapshot.detectors().stream().map(CheckStatus::state).toList();
    }

    @Test
    void silenceIsUnknownUntilWarmAndWhileBlind() {
        assertThat(states(after(2))).containsOnly(CheckStatus.State.WARMING);
        assertThat(states(after(5))).containsOnly(CheckStatus.State.FINE);
        stream = SourceHealth.State.BLIND;
        assertThat(after(1).detectors())
                .allMatch(verdict ->
                        verdict.label().equals("unknown") && verdict.reason().equals("stream: away (s1)"));
    }

    @Test
    void aFindingOutlastsABlipAndBlindnessAndThenResolves() {
        firing.put("cause", WARNING);
        Finding opened = after(10).findings().get(0);
        firing.clear();
        assertThat(after(10).findings()).containsExactly(opened);
        stream = SourceHealth.State.BLIND;
        assertThat(after(600).findings()).containsExactly(opened);
        stream = SourceHealth.State.FINE;
        assertThat(after(7).resolved()).extracting(Finding::id).containsExactly(opened.id());
    }

    @Test
    void severityRisesAtOnceAndFallsSlowly() {
        firing.put("cause", CRITICAL);
        after(1);
        firing.put("cause", WARNING);
        assertThat(after(30).findings().get(0).severity()).isEqualTo(CRITICAL);
        assertThat(after(31).findings().get(0).severity()).isEqualTo(WARNING);
    }

    @Test
    void aCauseLeadsItsEffect() {
        firing.putAll(Map.of("cause", WARNING, "effect", CRITICAL));
        List<Finding> findings = after(1).findings();
        assertThat(findings).extracting(Finding::kind).containsExactly("cause", "effect");
        assertThat(findings.get(1).cause().id()).isEqualTo(findings.get(0).id());
    }

    @Test
    void aDetectorThatThrowsIsBlindAndStopsNoOther() {
        throwing.add("cause");
        firing.put("effect", WARNING);
        assertThat(states(after(10))).containsExactly(CheckStatus.State.BLIND, CheckStatus.State.FIRING);
    }

    @Test
    void aMutedFindingIsListedApart() {
        tuning = new Tuning(
                List.of(),
                List.of(),
                List.of(),
                List.of(new Tuning.Mute("", "cause", null, Instant.ofEpochMilli(now + 5000))),
                50,
                false,
                0,
                ofMinutes(1));
        firing.put("cause", WARNING);
        assertThat(after(1))
                .matches(snapshot ->
                        snapshot.findings().isEmpty() && snapshot.muted().size() == 1);
        assertThat(after(5).findings()).hasSize(1);
    }

    @Test
    void mutedFindingsDoNotCrowdOutAnother() {
        DetectorSpec spec = scripted("cause", List.of()).get().spec();
        List<Diagnosis> reported = IntStream.rangeClosed(0, FindingLifecycle.MAX_PER_KIND)
                .mapToObj(i -> spec.diagnose(WARNING, i).confirmedBy(Confirm.of("")))
                .toList();
        Diagnosis last = reported.get(FindingLifecycle.MAX_PER_KIND);
        FindingLifecycle findings = new FindingLifecycle();
        findings.update("cause", reported, diagnosis -> !diagnosis.equals(last), absent -> true, now);
        assertThat(findings.open()).extracting(Finding::id).contains(last.id());
    }

    @Test
    void aStandbyDropsItsFindingsWithoutResolvingThem() {
        firing.put("cause", WARNING);
        after(1);
        engine.assume(new Role(false, "other"), now);
        Snapshot snapshot = after(1);
        assertThat(List.of(snapshot.findings(), snapshot.resolved())).allMatch(List::isEmpty);
        assertThat(snapshot.detectors()).allMatch(verdict -> verdict.reason().endsWith("other"));
    }

    @Test
    void thousandsOfCollectionsShareCappedSeriesAndLoseNoWrite() {
        engine.observe(
                new WriteBatch(
                        "s1",
                        "s1",
                        IntStream.range(0, 3000)
                                .mapToObj(i -> new Write(
                                        now,
                                        new Namespace("d", "c" + i),
                                        Write.Op.INSERT,
                                        BsonKey.parse("{}"),
                                        1,
                                        0,
                                        List.of(),
                                        "",
                                        0))
                                .toList(),
                        now,
                        0,
                        1),
                now);
        Map<List<String>, Double> series = after(1).metrics().get(WriteMetrics.WRITES);
        assertThat(series).hasSizeLessThan(500);
        assertThat(series.values().stream().mapToDouble(Double::doubleValue).sum())
                .isEqualTo(3000);
    }
}
