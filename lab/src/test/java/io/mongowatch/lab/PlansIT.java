package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.incident.ScanScenarios;
import io.mongowatch.lab.incident.Wave;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Plans that get worse beside those that do not, the commands that restore them, and the timeline's word on indexes.
 */
@Tag("long")
class PlansIT {
    @Test
    void eachRegressionIsFoundAndItsCommandRestoresThePlanThroughMongos() {
        play(Wave.PLANS);
    }

    /** From 8.0 on, the pin is then a query setting. */
    @Test
    void theSameHoldsOnAReplicaSet() {
        play(new Wave("plans", Layout.replicaSet(), "", Wave.PLANS.seconds(), Wave.PLANS.scenarios()));
    }

    private static void play(Wave wave) {
        Scorecard card = new Scorecard();
        List<AssertionError> failures = new ArrayList<>();
        card.play(wave, Long.getLong("seed", 1), (cluster, agent, watch) -> {
            watch.run();
            List<JsonObject> found = regressions(agent);
            found.forEach(
                    finding -> System.out.println(finding.getString("summary") + " " + finding.getString("remedy")));
            List<String> effects = Http.objects(agent.past(), "events").stream()
                    .filter(event -> event.getString("kind").equals("index_effect"))
                    .map(event -> event.getString("summary"))
                    .toList();
            effects.forEach(System.out::println);
            System.out.println("Other findings: "
                    + agent.findings().stream()
                            .map(finding -> finding.getString("kind"))
                            .toList());

            List<JsonObject> repairable = found.stream()
                    .map(finding -> finding.getJsonObject("evidence"))
                    .filter(evidence -> evidence.containsKey("restore_command"))
                    .toList();
            run(cluster, repairable, "restore_command");
            SoftAssertions softly = new SoftAssertions();
            softly.check(() -> until(
                    "the restored plans' findings to end",
                    150,
                    () -> regressions(agent).size() == found.size() - repairable.size()));
            run(cluster, repairable, "undo_command");
            softly.assertThat(repairable).hasSize(5);
            softly.assertThat(effects)
                    .anyMatch(text -> text.matches(".* was hidden: .* Slower is find .*unhideIndex.*"))
                    .anyMatch(text -> text.matches(".* was created: .* Slower is find .*hideIndex.*"));
            softly.check(() -> ServedEvidence.assertListedInTheManual(found));
            softly.assertThat(agent.get("/api/v1/indexes") + found + effects)
                    .doesNotContain(ScanScenarios.FILTER_VALUE);
            failures.addAll(softly.assertionErrorsCollected());
        });
        System.out.println(card.table());
        assertThat(card.faults()).isEmpty();
        assertThat(failures).isEmpty();
    }

    private static List<JsonObject> regressions(AgentProcess agent) {
        return agent.findings().stream()
                .filter(finding -> finding.getString("kind").equals("plan_regression"))
                .toList();
    }

    private static void run(Cluster cluster, List<JsonObject> evidence, String key) {
        Mongosh.run(
                cluster, "", evidence.stream().map(each -> each.getString(key)).collect(Collectors.joining(";\n")));
    }
}
