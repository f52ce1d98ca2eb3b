package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.Await;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;

/** Holds the manual's lists of evidence to what real agents serve. */
final class ServedEvidence {
    private ServedEvidence() {}

    static void assertListedInTheManual(Collection<JsonObject> findings) {
        String manual = Await.io(() -> Files.readString(Path.of("docs/detectors.md")));
        assertThat(findings).isNotEmpty();
        for (JsonObject finding : findings) {
            String listed = manual.split("## " + finding.getString("kind") + "\n")[1]
                    .split("Evidence:")[1]
                    .lines()
                    .findFirst()
                    .orElseThrow();
            assertThat(finding.getJsonObject("evidence").fieldNames())
                    .allSatisfy(name -> assertThat(listed).contains("`" + name + "`"));
        }
    }
}
