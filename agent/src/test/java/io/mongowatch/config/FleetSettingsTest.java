package io.mongowatch.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.mongowatch.detect.Detectors;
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

class FleetSettingsTest {
    private static final Map<String, String> LOGIN =
            Map.of("MONGODB_URI", "mongodb://top", "MONGODB_USER", "all", "MONGODB_PASSWORD", "shared");

    @TempDir
    Path directory;

    private List<Settings> load(String yaml, Map<Option, List<String>> flags) throws IOException {
        Map<Option, List<String>> all = new HashMap<>(flags);
        all.put(
                Option.CONFIG_FILE,
                List.of(Files.writeString(directory.resolve("fleet.yml"), yaml).toString()));
        return SettingsLoader.load(all, LOGIN, Detectors.specs()).clusters();
    }

    @Test
    void anEntryGoesBeforeFlagsAndTheTopLevelGivesTheRest() throws IOException {
        List<Settings> clusters =
                load("""
            budget: {queries_per_second: 20, background_time: 2%}
            detectors: {hot_shard: off, reshard: off}
            mute: [{kind: data_imbalance}]
            alerts: {after: 7m}
            clusters:
              - {name: plain, mongodb: {uri: "mongodb://a"}}
              - Name: own
                MongoDB: {URI: "mongodb://b"}
                budget: {queries-per-second: 80}
                detectors: {hot_shard: on}
                mute: [{kind: jumbo_chunk}]
                stream: {mode: per_shard}
                cluster: {role: off}
                redact: false
            """, Map.of(Option.STREAM_MODE, List.of("oplog"), Option.REDACT, List.of("true")));

        assertThat(clusters)
                .extracting(
                        Settings::clusterName,
                        each -> each.mongo().uri().read(),
                        each -> each.tuning().allowance().queriesPerSecond(),
                        each -> each.tuning().allowance().backgroundShare(),
                        each -> each.tuning().enabledAnywhere("hot_shard"),
                        each -> each.tuning().enabledAnywhere("reshard"),
                        each -> each.tuning().mutes().size(),
                        each -> each.tuning().alerts().afterSeconds(),
                        each -> each.tuning().feed().mode().label(),
                        each -> each.roleMode().label(),
                        Settings::redact)
                .containsExactly(
                        tuple("plain", "mongodb://a", 20.0, 0.02, false, false, 1, 420.0, "oplog", "auto", true),
                        tuple("own", "mongodb://b", 80.0, 0.02, true, false, 2, 420.0, "per_shard", "off", false));
    }

    @Test
    void aClusterWithALoginOfItsOwnIsNeverSentTheSharedOne() throws IOException {
        Path secrets = Files.createDirectory(directory.resolve("secrets"));
        Files.writeString(secrets.resolve("uri"), "mongodb://c\n");
        Files.writeString(secrets.resolve("user"), "own\n");

        assertThat(load("""
            clusters:
              - {name: a, mongodb: {uri: "mongodb://a"}}
              - {name: b, mongodb: {uri: "mongodb://me:mine@b"}}
              - {name: c, secrets: {dir: secrets}}
            """, Map.of()))
                .extracting(
                        each -> each.mongo().uri().read(),
                        each -> each.mongo().user().read(),
                        each -> each.mongo().password().read())
                .containsExactly(
                        tuple("mongodb://a", "all", "shared"),
                        tuple("mongodb://me:mine@b", "", ""),
                        tuple("mongodb://c", "own", ""));
    }

    @Test
    void secretsThatComeAfterTheStartAreUsed() throws IOException {
        MongoSettings mongo = load("clusters: [{name: a, secrets: {dir: late}}]", Map.of())
                .get(0)
                .mongo();
        Path late = Files.createDirectory(directory.resolve("late"));
        Files.writeString(late.resolve("uri"), "mongodb://a");
        Files.writeString(late.resolve("password"), "secret");

        assertThat(List.of(
                        mongo.uri().read(),
                        mongo.password().readPassword(),
                        mongo.shardUser().read()))
                .containsExactly("mongodb://a", "secret", "");
    }

    @Test
    void eachHasADirectoryInsideTheStateDirectoryUnlessItNamesOne() throws IOException {
        assertThat(load("""
            state: {dir: state}
            clusters:
              - {name: prod, mongodb: {uri: "mongodb://a"}}
              - {name: "..", mongodb: {uri: "mongodb://a"}}
              - {name: "../eu west", mongodb: {uri: "mongodb://a"}}
              - {name: old, mongodb: {uri: "mongodb://a"}, state: {dir: state}}
            """, Map.of()))
                .extracting(each ->
                        directory.relativize(each.stateDir().normalize()).toString())
                .containsExactly(
                        "state/clusters/prod", "state/clusters/%2E.", "state/clusters/%2E.%2Feu+west", "state");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        []                                                             | clusters is empty
        [{mongodb: {uri: a}}]                                          | needs a name
        [{name: a, cluster: {name: b}}]                                | needs a name
        [{name: a}]                                                    | a needs its own mongodb.uri
        [{name: a, mongodb: {uri: a}}, {name: A, mongodb: {uri: b}}]   | two clusters are named A
        [{name: a, web: {external_url: b}}]                            | web is for the whole agent
        [{name: a, mongodb: {uri: a}, budgt: {}}]                      | nearest valid key is "budget"
        [{name: a, mongodb: {uri: a}, budget: {queries_per_second: 1}}]| at least 5
        [{name: "a\\nb", mongodb: {uri: a}}]                           | must be printable
        [prod, staging]                                                | key: value
        """)
    void aMistakeIsNamedWithItsLine(String list, String message) {
        assertThatThrownBy(() -> load("\nclusters: " + list, Map.of()))
                .isInstanceOf(ConfigException.class)
                .hasMessageContainingAll("fleet.yml:2", message);
    }
}
