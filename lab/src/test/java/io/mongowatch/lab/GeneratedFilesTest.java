package io.mongowatch.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Detectors;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.generate.Generated;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GeneratedFilesTest {
    @Test
    void theCommittedFilesAreCurrent() {
        Generated.files()
                .forEach((path, content) -> assertThat(Path.of(path))
                        .as("run scripts/lab generate")
                        .content(UTF_8)
                        .isEqualTo(content));
    }

    @Test
    void everyDetectorSaysWhatItReadsAndWhenItFiresAndClears() {
        List<String> sections =
                List.of(Generated.files().get("docs/detectors.md").split("\n## "));
        assertThat(sections.subList(1, sections.size()))
                .hasSameSizeAs(Detectors.ALL)
                .allSatisfy(section -> assertThat(section)
                        .as("its class comment needs paragraphs that begin with Reads, Fires and Clears")
                        .containsSubsequence("\n- **Reads** ", "\n- **Fires** ", "\n- **Clears** ")
                        .doesNotContain(" *\n"));
    }

    @Test
    void everyAlertHasAWholeRunbook() throws IOException {
        String rules = Files.readString(Path.of("alerts/mongowatch.findings.yml"))
                + Files.readString(Path.of("alerts/mongowatch.health.yml"));
        assertThat(Pattern.compile("- alert: (\\w+)")
                        .matcher(rules)
                        .results()
                        .map(alert -> Path.of("docs/runbooks", alert.group(1) + ".md")))
                .hasSizeGreaterThan(Detectors.ALL.size())
                .allSatisfy(page -> assertThat(page)
                        .content(UTF_8)
                        .contains("## Meaning", "## Impact", "## Diagnosis", "## Mitigation", "## Do not"));
    }

    @Test
    void panelsAreDescribedAndDoNotOverlap() {
        for (JsonObject board : DashboardQueries.boards()) {
            Set<List<Integer>> cells = new HashSet<>();
            for (JsonObject panel : Http.objects(board, "panels")) {
                assertThat(List.of(
                                panel.getString("title"),
                                panel.getString("description"),
                                panel.getJsonObject("fieldConfig")
                                        .getJsonObject("defaults")
                                        .getString("unit")))
                        .noneMatch(String::isBlank);
                JsonObject at = panel.getJsonObject("gridPos");
                assertThat(at.getInteger("x") + at.getInteger("w")).isLessThanOrEqualTo(24);
                IntStream.range(0, at.getInteger("w") * at.getInteger("h"))
                        .forEach(i -> assertThat(cells.add(List.of(
                                        at.getInteger("x") + i % at.getInteger("w"),
                                        at.getInteger("y") + i / at.getInteger("w"))))
                                .isTrue());
            }
        }
    }

    @Test
    void noCommandInARunbookNamesACollection() throws IOException {
        try (Stream<Path> pages = Files.list(Path.of("docs/runbooks"))) {
            assertThat(pages)
                    .isNotEmpty()
                    .allSatisfy(page -> assertThat(page)
                            .content(UTF_8)
                            .doesNotContainPattern(
                                    "db\\.[a-z]+\\.(find|update|aggregate|count|create)|getCollection\\(\"|ns: \""));
        }
    }

    @Test
    void everyFileThatNamesTheReleaseNamesThisOne() throws IOException {
        String version = Pattern.compile("<version>(.*)</version>")
                .matcher(Files.readString(Path.of("pom.xml")))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        Pattern named = Pattern.compile("(?:mongowatch[-:]|[vV]ersion: )(\\d+\\.\\d+\\.\\d+)");
        for (String file : List.of(
                "README.md",
                "docs/deploy.md",
                "deploy/Dockerfile",
                "deploy/kubernetes/mongos.yaml",
                "deploy/helm/mongowatch/Chart.yaml")) {
            assertThat(named.matcher(Files.readString(Path.of(file))).results().map(found -> found.group(1)))
                    .as(file)
                    .containsOnly(version);
        }
    }
}
