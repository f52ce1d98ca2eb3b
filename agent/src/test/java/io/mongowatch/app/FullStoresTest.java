package io.mongowatch.app;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.MemoryBudget.Share;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FullStoresTest {
    @TempDir
    Path directory;

    /** Runs the launcher with a Java that prints its arguments. */
    private List<String> launcherOptions() throws IOException {
        Path java = Files.createDirectory(directory.resolve("bin")).resolve("java");
        Files.writeString(java, "#!/bin/sh\nprintf '%s\\n' \"$@\"\n");
        assertThat(java.toFile().setExecutable(true)).isTrue();
        ProcessBuilder launcher = new ProcessBuilder("sh", "src/main/dist/bin/mongowatch");
        launcher.environment().put("JAVA_HOME", directory.toString());
        launcher.environment().remove("JAVA_OPTS");
        try (BufferedReader arguments = launcher.start().inputReader()) {
            List<String> options =
                    arguments.lines().filter(line -> line.startsWith("-X")).toList();
            assertThat(options).contains("-Xmx96m");
            return options;
        }
    }

    @Test
    void withEveryStoreFullInTheLaunchersHeapTheAgentLivesAndSaysWhatItDropped() throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        command.addAll(launcherOptions());
        command.addAll(List.of(
                "-cp",
                System.getProperty("java.class.path"),
                FullStores.class.getName(),
                directory.resolve("state").toString()));
        Path log = directory.resolve("output");
        Process agent = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            agent.waitFor(3, TimeUnit.MINUTES);
        } finally {
            agent.destroyForcibly();
        }
        String output = Files.readAllLines(log).stream()
                .filter(line -> !line.contains("Finding "))
                .collect(joining("\n"));
        output.lines().filter(line -> line.startsWith("live MiB")).forEach(System.out::println);

        assertThat(output)
                .contains("200000 chunks fit", "saved: true", "alive, holding")
                .containsPattern("large_document is firing, with [1-9]")
                .containsPattern("document_growth is unknown, with [1-9]")
                .doesNotContainPattern("detector_errors_total\\S+ [1-9]");
        for (Share share :
                List.of(Share.STATISTICS, Share.PROFILES, Share.DETECTORS, Share.DOCUMENTS, Share.FINDINGS)) {
            assertThat(output)
                    .containsPattern("memory_dropped_total\\S+store=\"" + share.label() + "\"} [1-9]")
                    .containsPattern("has dropped some of these: " + share.contents() + "\\. ")
                    .containsPattern("(?m)^\\[\".*has dropped .*" + share.contents());
        }
    }
}
