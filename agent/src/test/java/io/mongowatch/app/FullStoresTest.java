package io.mongowatch.app;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.MemoryBudget.Share;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FullStoresTest {
    private static final Pattern JVM_OPTION = Pattern.compile("(?<= )-X\\S+");
    private static final Pattern HEAP = Pattern.compile("(?m)^heap=(\\w+)$");

    @TempDir
    Path directory;

    private static List<String> launcherOptions() throws IOException {
        String launcher = Files.readString(Path.of("src/main/dist/bin/mongowatch"));
        String heap = HEAP.matcher(launcher).results().findFirst().orElseThrow().group(1);
        return JVM_OPTION
                .matcher(launcher)
                .results()
                .map(option -> option.group().replace("$heap", heap))
                .toList();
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
