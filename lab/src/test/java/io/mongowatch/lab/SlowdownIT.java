package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.diagnose.DiagnosisBenchmark;
import io.mongowatch.lab.diagnose.Outcome;
import io.mongowatch.lab.diagnose.Stage;
import io.mongowatch.lab.diagnose.Trouble;
import io.vertx.core.json.JsonObject;
import org.junit.jupiter.api.Test;

/** Two slowdowns at once from the diagnosis benchmark, as the running agent, its load history and check tell them. */
class SlowdownIT {
    @Test
    @Finds("slowdown")
    void aScanAndAStutteringSecondaryAreBothNamed() {
        Trouble pair = DiagnosisBenchmark.named("two: scan and stuttering secondary");
        try (Stage stage = new Stage(1, false)) {
            Outcome outcome =
                    stage.play(new Trouble(pair.name(), pair.script().andThen(trial -> lookWhileItLasts(stage))), 1);
            assertThat(outcome.counts()).as("a client measured the harm").isTrue();
            assertThat(outcome.isRight()).as(outcome.row()).isTrue();
        }
    }

    private static void lookWhileItLasts(Stage stage) {
        pause(10_000);
        ChildProcess check = AgentProcess.command(stage.login, "check", "--for=25s", "--format=json");
        until("the slowdown", 90, () -> stage.slowdown().isPresent());
        check.exitCode();
        JsonObject report =
                new JsonObject(check.output().substring(check.output().indexOf("{\n")));
        assertThat(Http.objects(report, "findings"))
                .extracting(finding -> finding.getString("kind"))
                .contains("slowdown");

        AgentProcess agent = stage.agent();
        JsonObject evidence = stage.slowdown().orElseThrow().getJsonObject("evidence");
        JsonObject load = new JsonObject(agent.get("/api/v1/load?since=20s&by=app&wait=running"));
        assertThat(Http.objects(load, "series").get(0).getString("name"))
                .isIn(evidence.getString("app_name"), evidence.getString("second_app_name"));
        assertThat(load.getInteger("cores")).isPositive();
        assertThat(agent.metric("mongowatch_active_operations", "wait=\"running\""))
                .isGreaterThan(1);
        ServedEvidence.assertListedInTheManual(agent.findings());
    }
}
