package io.mongowatch.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The lock is between processes, so {@code RestartIT} tests it. */
class StateDirectoryTest {
    @TempDir
    Path directory;

    @Test
    void theIdOutlivesItsAgentAndDiffersBetweenDirectories() {
        assertThat(idOf(directory.resolve("a")))
                .isNotEmpty()
                .isEqualTo(idOf(directory.resolve("a")))
                .isNotEqualTo(idOf(directory.resolve("b")));
    }

    @Test
    void aDirectoryOfTheFirstReleaseGainsAnIdAndKeepsItsState() throws IOException {
        Path released = Path.of("src/test/resources/state-v1.json");
        Files.copy(released, directory.resolve("state.json"));
        assertThat(idOf(directory)).isNotEmpty();
        assertThat(directory.resolve("state.json")).hasSameBinaryContentAs(released);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "0123", "a text that is far too long to be the id of any agent"})
    void aDamagedIdIsReplaced(String content) throws IOException {
        Files.writeString(directory.resolve("identity"), content);
        String id = idOf(directory);
        assertThat(id).hasSize(36);
        assertThat(directory.resolve("identity")).hasContent(id);
    }

    @Test
    void aDirectoryThatCannotBeMadeStopsNothing() throws IOException {
        assertThat(idOf(Files.createFile(directory.resolve("file")).resolve("below")))
                .isEmpty();
    }

    private static String idOf(Path path) {
        try (StateDirectory claimed = StateDirectory.claim(path).orElseThrow()) {
            return claimed.id();
        }
    }
}
