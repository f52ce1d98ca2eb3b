package io.mongowatch.detect.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Answer;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.member.RouterStatus;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ScatterGatherTest extends DetectorTable {
    private double queriesPerSecond = 1000;
    private double scatteredWhenHealthy = 60;
    private double scatteredWhenFaulty = 100;
    private double ownPerSecond;
    private String host = "router:1";
    private double uptimeSeconds = 1000;
    private double targeted;
    private double scattered;
    private double own;
    private Optional<Answer.ScatterSuspect> suspect = Optional.of(new Answer.ScatterSuspect(Facts.ORDERS, "search"));

    ScatterGatherTest() {
        super(ScatterGather::new, new Timing(41, 29, 30, 20, 40));
    }

    @Override
    protected void play(boolean faulty) {
        double now = faulty ? scatteredWhenFaulty : scatteredWhenHealthy;
        uptimeSeconds++;
        targeted += queriesPerSecond - now;
        scattered += now + ownPerSecond;
        own += ownPerSecond;
        if (rig.every(5)) {
            rig.emit(
                    Facts.sharded("a", "b"),
                    new RouterStatus(rig.millis(), host, uptimeSeconds, targeted, scattered, own));
        }
    }

    @Override
    protected Observation answer(Probe probe) {
        return new Answer.ScatterSuspects(suspect);
    }

    @Test
    void itNamesTheCollectionThatTheLogSuggestsButKeepsItOutOfTheLabels() {
        Diagnosis finding = fire();
        assertThat(finding.summary())
                .isEqualTo("10% of the queries on router:1 go to several shards; the costliest are on shop.orders.");
        assertThat(finding.culprit()).isEqualTo("shop.orders");
        assertThat(finding.namespace()).isNull();
        assertThat(rig.evidence())
                .containsEntry("queries_per_second", "100/s")
                .containsEntry("router", "router:1")
                .containsEntry("app_name", "search");
        assertThat(rig.metric("scatter_ratio")).hasValue(0.1);
        assertThat(rig.asked(Probe.class)).hasSize(1);
    }

    @Test
    void withNothingInTheLogItBlamesNobodyAndLooksOnceAMinute() {
        suspect = Optional.empty();
        assertThat(fire().summary()).isEqualTo("10% of the queries on router:1 go to several shards.");
        assertThat(rig.evidence()).doesNotContainKeys("collection", "app_name");
        assertThat(rig.asked(Probe.class)).hasSize(2);
        faulty(130);
        assertThat(rig.asked(Probe.class)).hasSize(4);
    }

    @Test
    void theSuspectOfOneEpisodeIsNotBlamedForTheNext() {
        fire();
        healthy(40);
        suspect = Optional.empty();
        faulty(30);
        assertThat(rig.finding().culprit()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"1000, 99, 0, FINE", "20, 10, 0, FIRING", "20, 9, 0, FINE", "20, 9, 50, FINE", "20, 10, 50, FIRING"})
    void bothTheShareAndTheRateMustBeHighWithoutTheAgentsOwnQueries(
            double all, double scattering, double ours, CheckStatus.State state) {
        queriesPerSecond = all;
        scatteredWhenFaulty = scattering;
        ownPerSecond = ours;
        faulty(41);
        assertThat(rig.state()).isEqualTo(state);
    }

    @ParameterizedTest
    @CsvSource({"1000, 70, 1", "1000, 69, 0", "20, 7, 1", "20, 6, 0"})
    void itClearsWhenEitherFallsThirtyPercentBelow(double all, double scattering, int findings) {
        fire();
        queriesPerSecond = all;
        scatteredWhenHealthy = scattering;
        healthy(60);
        assertThat(rig.findings()).hasSize(findings);
    }

    @Test
    void oneLargeBatchDoesNotFireIt() {
        healthy(41);
        scattered += 1e6;
        healthy(30);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void anIdleRouterIsFineAndHasNoShare() {
        rig.set("min_rate", 0);
        rig.set("max_share", 0);
        queriesPerSecond = 0;
        scatteredWhenHealthy = 0;
        healthy(41);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        assertThat(rig.metric("scatter_ratio")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"host", "uptime", "counter"})
    void anotherOrARestartedRouterIsWatchedAfreshBeforeAFindingClears(String changed) {
        fire();
        switch (changed) {
            case "host" -> host = "router:2";
            case "uptime" -> uptimeSeconds = 0;
            default -> targeted = 0;
        }
        healthy(34);
        assertThat(rig.status().unjudged().subjects())
                .extracting(CheckStatus.Unjudged.Entry::reason)
                .containsExactly("its router has not been watched for half a minute yet");
        assertThat(rig.findings()).hasSize(1);
        healthy(16);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void theShapesThatLackTheShardKeyAreNamed() {
        ScannedCollection orders = new ScannedCollection(rig);
        rig.emit(
                new ShardingMap(Map.of(
                        Facts.ORDERS,
                        new ShardedCollection(
                                Facts.ORDERS,
                                List.of("state"),
                                "",
                                1,
                                true,
                                List.of(),
                                Map.of("a", 1, "b", 1),
                                List.of(),
                                List.of(),
                                true))),
                new TopShapes(List.of(
                        orders.caught(ScannedCollection.POLL, Plan.UNKNOWN, 9),
                        orders.caught(ScannedCollection.READ, Plan.UNKNOWN, 1))));
        fire();
        assertThat(rig.evidence())
                .containsEntry("collection", "shop.orders")
                .containsEntry("query_shape", "find {user_id: ?}")
                .containsEntry("app_name", "api");
    }
}
