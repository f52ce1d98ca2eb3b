package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.config.MongoSettings;
import io.mongowatch.config.Option;
import io.mongowatch.config.Secret;
import io.mongowatch.config.Settings;
import io.mongowatch.config.SettingsLoader;
import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.lifecycle.Records;
import io.mongowatch.finding.Finding;
import io.mongowatch.history.History;
import io.mongowatch.history.SavedState;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.parse.BsonKey;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** Today's build offers what release 0.1.0 did, as far as that shows without a server. {@link SeenOutput} has the rest. */
class ReleaseTest {
    private static final Pattern GROUPING = Pattern.compile("^\\w+ by \\(([^)]*)\\)");

    @ParameterizedTest
    @ValueSource(strings = {"mongowatch", "run", "check", "shard-key", "grants"})
    void theMainClassOffersEveryFlag(String command) {
        String help = ChildProcess.run(Stream.of(
                        System.getProperty("java.home") + "/bin/java",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        "io.mongowatch.app.Main",
                        command,
                        "--help")
                .filter(word -> !word.equals("mongowatch"))
                .toArray(String[]::new));
        List<String> flags = ReleaseSample.lines("flags.txt").stream()
                .filter(line -> line.startsWith(command + " "))
                .flatMap(line -> withEachChoice(line.split(" ")[1]))
                .toList();
        assertThat(flags).isNotEmpty();
        assertThat(Stream.of(help.split("\\s+")).flatMap(ReleaseTest::withEachChoice))
                .containsAll(flags);
    }

    /** Spells {@code --format=text|json} out as two flags, since a flag may gain choices but never lose one. */
    private static Stream<String> withEachChoice(String flag) {
        int start = flag.indexOf('=') + 1;
        return Stream.of(flag.substring(start).split("\\|")).map(choice -> flag.substring(0, start) + choice);
    }

    @Test
    void everyVariableIsReadAndHasItsFileForm() {
        List<String> names = List.of(
                "MONGODB_URI", "MONGODB_USER", "MONGODB_PASSWORD", "MONGODB_SHARD_USER", "MONGODB_SHARD_PASSWORD");
        Map<String, String> plain = names.stream().collect(Collectors.toMap(name -> name, name -> name));
        Map<String, String> files = names.stream()
                .collect(Collectors.toMap(
                        name -> name + "_FILE",
                        name -> Scratch.file("secret", name).toString()));
        for (Map<String, String> environment : List.of(plain, files)) {
            MongoSettings mongo = SettingsLoader.load(Map.of(), environment, Detectors.specs())
                    .mongo();
            assertThat(Stream.of(mongo.uri(), mongo.user(), mongo.password(), mongo.shardUser(), mongo.shardPassword())
                            .map(Secret::read))
                    .isEqualTo(names);
        }
    }

    @Test
    void everySettingIsTakenAndMeansTheSame() {
        Settings settings = SettingsLoader.load(
                Map.of(
                        Option.CONFIG_FILE,
                        List.of(ReleaseSample.file("settings.yml").toString())),
                Map.of(),
                Detectors.specs());
        assertThat(settings.mongo().uri().read()).isEqualTo("mongodb://mongos.example:27017");
        assertThat(settings.mongo().caFile()).isEqualTo(ReleaseSample.file("ca.pem"));
        assertThat(settings.mongo().certificateKeyFile()).isEqualTo(ReleaseSample.file("client.pem"));
        assertThat(settings.listenPort()).isEqualTo(19_300);
        assertThat(settings.webSecurity().headers()).containsEntry("x-frame-options", "deny");
        assertThat(settings.externalUrl()).isEqualTo("https://mongowatch.example/prod");
        assertThat(settings.grafanaUrl()).isEqualTo("https://grafana.example");
        assertThat(settings.stateDir()).isEqualTo(ReleaseSample.file("state"));
        assertThat(settings.clusterName()).isEqualTo("prod");
        assertThat(settings.roleMode()).isEqualTo(Settings.RoleMode.ON);
        assertThat(settings.alertmanagers()).hasSize(2);
        assertThat(settings.redact()).isTrue();
        assertThat(settings.logLevel()).isEqualTo("warn");
        assertThat(settings.jsonLog()).isTrue();

        Tuning tuning = settings.tuning();
        assertThat(Stream.of("shop.a", "billing.a", "shop.tmp_a", "other.a")
                        .map(Namespace::parse)
                        .map(tuning::watches))
                .containsExactly(true, true, false, false);
        assertThat(tuning.queriesPerSecond()).isEqualTo(40);
        assertThat(tuning.feed().mode()).isEqualTo(FeedSettings.Mode.MERGED);
        assertThat(tuning.feed().sampleAbove()).isEqualTo(4000);
        assertThat(tuning.feed().maxLag()).hasMinutes(5);
        assertThat(tuning.enabled("hot_shard", Namespace.parse("shop.audit_1"))).isFalse();
        assertThat(tuning.mutesOf(
                        "0dff4399",
                        "jumbo_chunk",
                        Namespace.parse("shop.orders"),
                        Instant.parse("2030-01-30T00:00:00Z")))
                .isNotEmpty();
    }

    /** The reference is generated from the code, and lists the metrics that only a rare fault brings out too. */
    @Test
    void theReferenceListsEveryMetricWithItsLabels() throws IOException {
        assertListsAllOf(
                "metrics.txt",
                Files.readAllLines(Path.of("docs/metrics.md")).stream()
                        .filter(row -> row.startsWith("| `"))
                        .map(row -> row.split("\\|"))
                        .map(cells -> List.of(
                                (cells[1] + cells[2]).strip().replace("`", "").split("[ ,]+")))
                        .toList());
    }

    @Test
    void everyAlertKeepsItsLabelsAndAnnotations() throws IOException {
        List<List<String>> alerts = new ArrayList<>();
        for (String file : List.of("alerts/mongowatch.findings.yml", "alerts/mongowatch.health.yml")) {
            Object yaml = new Load(LoadSettings.builder().build()).loadFromString(Files.readString(Path.of(file)));
            Http.objects(JsonObject.mapFrom(yaml), "groups")
                    .forEach(group -> Http.objects(group, "rules").forEach(rule -> alerts.add(describe(rule))));
        }
        assertListsAllOf("alerts.txt", alerts);
    }

    @Test
    void theStateFileOpensWhole(@TempDir Path directory) throws IOException {
        Files.copy(ReleaseSample.file("state.json"), directory.resolve("state.json"));
        JsonObject written = new JsonObject(ReleaseSample.text("state.json"));
        try (History history = new History(directory, BsonKey::parse, false)) {
            history.save(history.load(), Records.NONE, 0);
        }
        assertThat(directory.resolve("state.json")).doesNotExist();
        SavedState state;
        try (History history = new History(directory, BsonKey::parse, false)) {
            state = history.load();
        }
        assertThat(state.memory().open()).extracting(Finding::id).isEqualTo(each(written, "open", "id"));
        assertThat(state.memory().resolved()).extracting(Finding::id).isEqualTo(each(written, "resolved", "id"));
        assertThat(state.memory().documents())
                .extracting(document -> document.key().json())
                .hasSameElementsAs(each(written, "documents", "key"));
        assertThat(state.memory().documents())
                .anySatisfy(document ->
                        assertThat(document.sizes()).hasSize(6).startsWith(new Point(1_798_301_919_336L, 9_243_204)));
        ResumePoint point = new ResumePoint(7_723_648_304_101_195_777L, 0);
        assertThat(state.bookmarks().streams()).isEqualTo(Map.of("shard1", point, "shard2", point));
        assertThat(state.bookmarks().sweeps())
                .isEqualTo(Map.of(
                        Namespace.parse("forum_wcq.items"),
                        BsonKey.parse("{_id: {$oid: '65000000000000000001d4bf'}}")));
    }

    private static List<String> each(JsonObject json, String list, String field) {
        return Http.objects(json, list).stream()
                .map(item -> item.getString(field))
                .toList();
    }

    private static List<String> describe(JsonObject rule) {
        List<String> words = new ArrayList<>(List.of(rule.getString("alert")));
        GROUPING.matcher(rule.getString("expr"))
                .results()
                .forEach(by -> words.addAll(List.of(by.group(1).split(", "))));
        rule.getJsonObject("labels", new JsonObject())
                .forEach(label -> words.add(label.getKey() + "=" + label.getValue()));
        rule.getJsonObject("annotations").fieldNames().forEach(name -> words.add("@" + name));
        return words;
    }

    /** Each line of the sample is a name and its parts. Today's entry of that name may have more. */
    private static void assertListsAllOf(String sample, List<List<String>> today) {
        Map<String, List<String>> byName =
                today.stream().collect(Collectors.toMap(words -> words.get(0), words -> words));
        assertThat(ReleaseSample.lines(sample))
                .isNotEmpty()
                .allSatisfy(line -> assertThat(byName.get(line.split(" ")[0])).contains(line.split(" ")));
    }
}
