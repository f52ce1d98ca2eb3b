package io.mongowatch.config;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mongowatch.detect.Detectors;
import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.Unit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsLoaderTest {
    private static final String CLEAN =
            "cluster:\n  name: prod\ndetectors:\n  document_growth:\n    min_size: 2MiB\n  hot_shard: "
                    + "off\noverrides:\n  - namespace: shop.*\n    detectors:\n      document_growth:\n        "
                    + "min_size: 4MiB\n";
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
                "namespaces: {exclude: 'shop.tmp,shop.log'}|several patterns",
                "namespaces: {exclude: ['*.tmp;*.log']}|several patterns",
                "namespaces: {include: shop billing}|several patterns",
                "namespaces: {include: shop.a shop.b}|several patterns",
                "overrides: [{namespace: shop.a;billing}]|several patterns",
                "detectors: {fanout_storm: {min_documents: 45.000}}|for 45.000 write 45000 or 45",
                "detectors: {large_document: {min_size: 1.024KiB}}|for 1.024 write 1024 or 1.0240",
                "stream: {sample_above: '0,002'}|a number, such as 500",
                "cluster: {name: }|cluster.name has no value",
                "mongodb: {uri: ''}|mongodb.uri has no value",
                "redact:|redact has no value",
                "stream: {max_lag: }|max_lag has no value",
                "stream: {mode: }|mode has no value",
                "stream: {mode: oplogs}|nearest valid mode is \"oplog\"",
                "budget: {background_reads: 500}|a rate with its unit",
                "budget: {background_time: 0}|at least 0.1%",
                "mute: [{kind: hot_shard, namespace: }]|namespace has no value",
                "mute: [{kind: hot_shard, until: }]|until has no value",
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

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "http_server_config: {headers: {X-Frame-Options: }}|x-frame-options needs a value",
                "http_server_config: {headers: {X-Frame-Options: deny.}}|the nearest valid value is \"deny\"",
                "http_server_config: {headers: {X-Content-Type-Options: no-sniff}}|the nearest valid "
                        + "value is \"nosniff\"",
                "http_server_config: {headers: {Strict-Transport-Security: max-age=６０}}|plain ASCII",
                "basic_auth_users:|basic_auth_users has no value",
                "tls_server_config:|tls_server_config has no value"
            })
    void aWebSettingThatWouldProtectNothingIsRefused(String line, String message) throws IOException {
        Path file = Files.writeString(directory.resolve("web.yml"), "# web\n" + line);
        assertThatThrownBy(() -> WebSecurity.read(file)).hasMessageContainingAll("web.yml:2", message);
    }

    @Test
    void aHeadersKeywordMayBeInCapitals() throws IOException {
        Path file = Files.writeString(
                directory.resolve("web.yml"),
                "http_server_config: {headers: {X-Frame-Options: SAMEORIGIN, Strict-Transport-Security: "
                        + "max-age=60; includeSubDomains}}");
        assertThat(WebSecurity.read(file).headers())
                .isEqualTo(Map.of(
                        "x-frame-options", "sameorigin", "strict-transport-security", "max-age=60; includeSubDomains"));
    }

    @Test
    void aSecurityKeyThatIsNotImplementedIsRefused() throws IOException {
        Path file = Files.writeString(directory.resolve("web.yml"), "tls_server_config:\n  client_allowed_sans: [a]\n");
        assertThatThrownBy(() -> WebSecurity.read(file)).hasMessageContainingAll("web.yml:2", "does not implement");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "0.002|RATIO|0.002",
                "1.000|RATIO|1",
                "12.500%|RATIO|0.125",
                "1.5GiB|BYTES|1610612736",
                "0.125s|SECONDS|0.125",
                "50,000|COUNT|50000",
                "1234.500|PER_SECOND|1234.5",
                "1.0240|PER_SECOND|1.024"
            })
    void aNumberWithOneReadingIsTaken(String text, Unit unit, double value) {
        assertThat(Quantities.parse(text, unit)).contains(value);
    }

    @Test
    void aCollectionNameMayHoldASpaceOrAQuotedComma() throws IOException {
        assertThat(load("namespaces: {exclude: [shop.old orders*, 'shop.a,b']}")
                        .tuning()
                        .exclude())
                .containsExactly(new NamespacePattern("shop.old orders*"), new NamespacePattern("shop.a,b"));
    }

    @Test
    void aBlankKeyIsHarmlessWhereItIsOverriddenOrMeansNone() throws IOException {
        Settings settings = load(
                "mongodb: {uri: }\ngrafana: {url: }\ncluster: {name: null}",
                Map.of(),
                Map.of("MONGODB_URI", "mongodb://environment"));
        assertThat(settings.mongo().uri().read()).isEqualTo("mongodb://environment");
        assertThat(settings.grafanaUrl()).isEmpty();
        assertThat(settings.clusterName()).isEqualTo("mongodb");
    }

    @Test
    void aFlagMayRepeatOnlyIfNoValueIsLost() throws IOException {
        assertThatThrownBy(() -> load("", Map.of(Option.CLUSTER_NAME, List.of("a", "b")), Map.of()))
                .hasMessageContaining("--cluster.name is given more than once");
        Settings settings = load(
                "",
                Map.of(
                        Option.CLUSTER_NAME,
                        List.of("a", "a"),
                        Option.ALERTMANAGER_URL,
                        List.of("http://one", "http://two")),
                Map.of());
        assertThat(settings.clusterName()).isEqualTo("a");
        assertThat(settings.alertmanagers()).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"'', is empty", "' \n', is empty", "'# production\nword\n', has 2 lines"})
    void aSecretFileMustHoldOneValue(String content, String message) throws IOException {
        Secret secret = new Secret("", Files.writeString(directory.resolve("secret"), content));
        assertThatThrownBy(secret::readPassword).hasMessageContainingAll("secret:", message);
        assertThatThrownBy(secret::read).hasMessageContainingAll("secret:", message);
    }

    @Test
    void theFeedIsChosenByFlagOrFile() throws IOException {
        assertThat(load("stream: {mode: OPLOG, look_back: 12h}").tuning().feed())
                .extracting(FeedSettings::mode, FeedSettings::lookBack)
                .containsExactly(FeedSettings.Mode.OPLOG, Duration.ofHours(12));
        assertThat(load("stream: {mode: oplog}", Map.of(Option.STREAM_MODE, List.of("Per-Shard")), Map.of())
                        .tuning()
                        .feed()
                        .mode())
                .isEqualTo(FeedSettings.Mode.PER_SHARD);
    }
}
