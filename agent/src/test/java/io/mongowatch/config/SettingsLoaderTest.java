package io.mongowatch.config;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mongowatch.detect.Detectors;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Tuning;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsLoaderTest {
    private static final String CLEAN =
            "cluster:\n  name: prod\ndetectors:\n  document_growth:\n    min_size: 2MiB\n  hot_shard: off\noverrides:\n  - namespace: shop.*\n    detectors:\n      document_growth:\n        min_size: 4MiB\n";
    private static final Threshold MIN_SIZE = new Threshold("min_size", BYTES, 1, "");

    @TempDir
    Path directory;

    private Settings load(String text, Map<Option, List<String>> flags, Map<String, String> environment)
            throws IOException {
        Map<Option, List<String>> all = new HashMap<>(flags);
        all.put(
                Option.CONFIG_FILE,
                List.of(Files.writeString(directory.resolve("a.yml"), text).toString()));
        return SettingsLoader.load(all, environment, Detectors.specs());
    }

    private Settings load(String text) throws IOException {
        return load(text, Map.of(), Map.of());
    }

    @Test
    void anOverrideAppliesToItsNamespacesOnly() throws IOException {
        Tuning tuning = load(CLEAN).tuning();
        assertThat(tuning.threshold("document_growth", MIN_SIZE, new Namespace("shop", "a.b")))
                .isEqualTo((double) (4 * MIB));
        assertThat(tuning.threshold("document_growth", MIN_SIZE, new Namespace("shopping", "a")))
                .isEqualTo((double) (2 * MIB));
        assertThat(tuning.enabledAnywhere("hot_shard")).isFalse();
    }

    @Test
    void aFileSavedOnWindowsOrTypedLooselyReadsTheSame() throws IOException {
        assertThat(load("\uFEFF"
                        + CLEAN.replace("\n", "  \r\n")
                                .replace("min_size: 2MiB", "Min-Size :  2 mib")
                                .replace("off", "OFF")))
                .isEqualTo(load(CLEAN));
    }

    @Test
    void aFlagBeatsTheEnvironmentWhichBeatsTheFile() throws IOException {
        String file = "mongodb: {uri: 'mongodb://file'}";
        Map<String, String> environment = Map.of("MONGODB_URI", "mongodb://environment");
        assertThat(load(file).mongo().uri().read()).endsWith("file");
        assertThat(load(file, Map.of(), environment).mongo().uri().read()).endsWith("environment");
        assertThat(load(file, Map.of(Option.MONGODB_URI, List.of("mongodb://flag")), environment)
                        .mongo()
                        .uri()
                        .read())
                .endsWith("flag");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "detectrs: {}|nearest valid key is \"detectors\"",
                "detectors: {reshard: {stalled_after: 30}}|a time with its unit",
                "mute: [{reason: x}]|needs an id",
                "namespaces: {include: *.a}|put quotes around",
                "budget: {queries_per_second: 1}|at least 5"
            })
    void aMistakeNamesItsFileAndLine(String line, String message) {
        assertThatThrownBy(() -> load("# settings\n" + line))
                .isInstanceOf(ConfigException.class)
                .hasMessageContainingAll("a.yml:2", message);
    }

    @Test
    void aPasswordFileMayHaveBlankLinesButNoAmbiguousSpace() throws IOException {
        assertThat(new Secret("", Files.writeString(directory.resolve("a"), "\uFEFFtwo words\r\n  \r\n"))
                        .readPassword())
                .isEqualTo("two words");
        assertThatThrownBy(new Secret("", Files.writeString(directory.resolve("b"), "word \n"))::readPassword)
                .hasMessageContaining("ends with a space");
    }

    @Test
    void aSecurityKeyThatIsNotImplementedIsRefused() throws IOException {
        Path file = Files.writeString(directory.resolve("web.yml"), "tls_server_config:\n  client_allowed_sans: [a]\n");
        assertThatThrownBy(() -> WebSecurity.read(file)).hasMessageContainingAll("web.yml:2", "does not implement");
    }
}
