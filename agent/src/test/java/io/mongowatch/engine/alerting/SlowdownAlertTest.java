package io.mongowatch.engine.alerting;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.BLAMED_COLLECTION;
import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Subject;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A slowdown and the finding that causes it notify once between them. */
class SlowdownAlertTest {
    private final ScriptedEngine agent = new ScriptedEngine(
            ScriptedEngine.spec("slowdown", DetectorSpec.Scope.CLUSTER)
                    .causedBy("query_scan", "replication_lag")
                    .build(),
            ScriptedEngine.spec("query_scan", DetectorSpec.Scope.COLLECTION).build(),
            ScriptedEngine.spec("replication_lag", DetectorSpec.Scope.SHARD).build());

    @BeforeEach
    void warmUp() {
        agent.after(10);
    }

    private void scan(AlertRule rule) {
        agent.says(
                "query_scan",
                Facts.ORDERS,
                ScriptedEngine.firing(ScriptedEngine.diagnosis("query_scan", Facts.ORDERS, WARNING)
                        .alerts(rule)
                        .with(APP_NAME, "reports")));
    }

    private Finding slowdown(Severity severity, String cause, String collection, String application) {
        agent.says(
                "slowdown",
                Subject.CLUSTER,
                ScriptedEngine.firing(ScriptedEngine.diagnosis("slowdown", Subject.CLUSTER, severity)
                        .alerts(AlertRule.AT_ONCE)
                        .with(CAUSE, cause)
                        .with(BLAMED_COLLECTION, collection)
                        .with(APP_NAME, application)));
        return slowdownAfter(2);
    }

    private Finding slowdownAfter(int seconds) {
        return agent.after(seconds).findings().stream()
                .filter(finding -> finding.kind().equals("slowdown"))
                .findFirst()
                .orElseThrow();
    }

    @ParameterizedTest
    @CsvSource({
        "AT_ONCE, WARNING, shop.orders, reports, true, false",
        "AT_ONCE, CRITICAL, shop.orders, reports, true, true",
        "NEVER, WARNING, shop.orders, reports, true, true",
        "AT_ONCE, WARNING, shop.orders, search, false, true",
        "AT_ONCE, WARNING, shop.users, reports, false, true"
    })
    void itIsSilentOnlyBehindAnAlertAboutTheSameCulpritThatIsAsLoud(
            AlertRule scanRule, Severity severity, String collection, String app, boolean linked, boolean alerts) {
        scan(scanRule);
        Finding slowdown = slowdown(severity, "new_query", collection, app);
        assertThat(slowdown.cause() != null).isEqualTo(linked);
        assertThat(slowdown.alerting().on()).isEqualTo(alerts);
    }

    @ParameterizedTest
    @CsvSource({"lagging_member, false", "slow_storage, true"})
    void lagSpeaksOnlyForASlowdownThatBlamesALaggingMember(String cause, boolean alerts) {
        agent.fires("replication_lag", new ShardId("a"), CRITICAL);
        assertThat(slowdown(CRITICAL, cause, "", "").alerting().on()).isEqualTo(alerts);
    }

    @Test
    void oneThatHasAlertedIsNotResolvedByItsCausesAlert() {
        assertThat(slowdown(WARNING, "new_query", "shop.orders", "reports")
                        .alerting()
                        .on())
                .isTrue();
        scan(AlertRule.AT_ONCE);
        assertThat(slowdownAfter(5).alerting().on()).isTrue();
    }

    @Test
    void oneThatOutlastsItsCauseAlertsThen() {
        scan(AlertRule.AT_ONCE);
        slowdown(WARNING, "new_query", "shop.orders", "reports");
        agent.says("query_scan", Facts.ORDERS, Verdict.CLEAR);
        assertThat(slowdownAfter(30).alerting().on()).isTrue();
    }
}
