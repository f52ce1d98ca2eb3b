package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mongowatch.config.Option;
import io.mongowatch.config.Settings;
import io.mongowatch.config.SettingsLoader;
import io.mongowatch.detect.Detectors;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ApiServer;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Programs;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.model.FeedSettings;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** The chart, the manifest, the sidecar's wrapper and the systemd units. */
@Tag("long")
class DeploymentIT {
    private static final String VALUES = """
    clusters:
      - {name: prod, secret: prod-login, routerSidecar: true, settings: {namespaces: {exclude: [logs]}}}
      - {name: staging, secret: staging-login, externalUrl: "https://watch.example/staging", args: [--redact]}
    web: {tlsSecret: web}
    monitoring: {labels: {release: kps}}
    """;
    /**
     * The operator's own definitions cannot be had here, so these two kinds are stored without a check of their fields.
     */
    private static final String DEFINITION = """
    ---
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: %1$s.monitoring.coreos.com}
    spec:
      group: monitoring.coreos.com
      scope: Namespaced
      names: {plural: %1$s, kind: %2$s}
      versions:
        - name: v1
          served: true
          storage: true
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    """;

    private static final String ROUTERS = """
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: routers}
    spec:
      selector: {matchLabels: {app: routers}}
      template:
        metadata: {labels: {app: routers}}
        spec:
          securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: mongos
              image: mongo
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    """;

    private static final String FLEET = """
    fleet: {pods: 2}
    clusters:
      - {name: a, secret: login-a, pod: 1, settings: {stream: {mode: oplog}}}
      - {name: b, secret: login-b, pod: 1}
      - {name: c, secret: login-c, pod: 0, routerSidecar: true}
      - {name: d, secret: login-d}
    """;

    private static Path render(String values) {
        Path directory = Scratch.directory();
        ChildProcess.run(
                Programs.kubernetes() + "/helm",
                "template",
                "watch",
                "deploy/helm/mongowatch",
                "--namespace=strict",
                "--values=" + Scratch.file("values.yaml", values),
                "--output-dir=" + directory);
        return directory.resolve("mongowatch/templates");
    }

    private static JsonObject get(ApiServer api, String what) {
        return new JsonObject(api.kubectl("get", "--namespace=strict", "--output=json", what));
    }

    private static JsonObject container(JsonObject workload) {
        return Http.objects(
                        workload.getJsonObject("spec").getJsonObject("template").getJsonObject("spec"), "containers")
                .stream()
                .filter(each -> each.getString("name").equals("mongowatch"))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void theChartIsAdmittedAsRestrictedAndItsArgumentsAndFilesStartAWatcher() throws Exception {
        JsonObject watcher;
        JsonObject files;
        try (ApiServer api = new ApiServer()) {
            api.kubectl(
                    "apply",
                    "--filename="
                            + Scratch.file(
                                    "kinds.yaml",
                                    DEFINITION.formatted("podmonitors", "PodMonitor")
                                            + DEFINITION.formatted("prometheusrules", "PrometheusRule")));
            api.kubectl("wait", "--for=condition=established", "customresourcedefinitions", "--all");
            api.kubectl("create", "namespace", "strict");
            api.kubectl(
                    "label",
                    "namespace",
                    "strict",
                    "pod-security.kubernetes.io/enforce=restricted",
                    "pod-security.kubernetes.io/warn=restricted");
            for (String values : List.of("clusters: [{name: plain, secret: login}]", FLEET, VALUES)) {
                api.kubectl(
                        "apply",
                        "--server-side",
                        "--namespace=strict",
                        "--validate=strict",
                        "--filename=" + render(values));
            }
            api.kubectl("apply", "--namespace=strict", "--filename=" + Scratch.file("routers.yaml", ROUTERS));
            api.kubectl(
                    "patch",
                    "--namespace=strict",
                    "deployment/routers",
                    "--patch="
                            + get(api, "configmap/watch-prod-sidecar")
                                    .getJsonObject("data")
                                    .getString("patch.yaml"));
            assertThat(container(get(api, "deployment/routers")).fieldNames())
                    .contains("command")
                    .doesNotContain("readinessProbe", "livenessProbe");
            assertThatThrownBy(() ->
                            api.kubectl("apply", "--namespace=strict", "--filename=deploy/kubernetes/mongos.yaml"))
                    .hasMessageContaining("restricted");
            api.kubectl(
                    "apply",
                    "--namespace=default",
                    "--validate=strict",
                    "--filename=deploy/kubernetes/mongos.yaml",
                    "--filename=" + Scratch.file("rules.yaml", ChildProcess.run("deploy/kubernetes/rules")));
            assertThat(api.kubectl(
                                    "get",
                                    "--namespace=strict",
                                    "--selector=release=kps",
                                    "--output=name",
                                    "podmonitors,prometheusrules")
                            .lines())
                    .hasSize(3);
            assertThat(api.kubectl(
                                    "get",
                                    "--namespace=strict",
                                    "--selector=grafana_dashboard=1",
                                    "--output=name",
                                    "configmaps")
                            .lines())
                    .hasSize(4);
            assertThat(ChildProcess.run(
                            Programs.monitoring("promtool"),
                            "check",
                            "rules",
                            Scratch.file(
                                            "rules.json",
                                            get(api, "prometheusrule/watch-findings")
                                                    .getJsonObject("spec")
                                                    .encode())
                                    .toString()))

                    // One for each kind, and MongowatchMuted.
                    .contains((Detectors.specs().size() + 1) + " rules");
            watcher = container(get(api, "statefulset/watch-prod"));
            files = get(api, "configmap/watch-prod").getJsonObject("data");
        }
        startsAWatcher(watcher, files);
    }

    /** Each path that the pod would mount is put under one directory. */
    private static void startsAWatcher(JsonObject container, JsonObject files) throws Exception {
        try (Cluster cluster = Layout.sharded(1).auth().start()) {
            Path root = Scratch.directory();
            int port = Scratch.port();
            UnaryOperator<String> moved = text -> text.replaceAll("([= ])(/etc|/run|/var)/", "$1" + root + "$2/")
                    .replace("=:19216", "=127.0.0.1:" + port);
            for (JsonObject mount : Http.objects(container, "volumeMounts")) {
                Files.createDirectories(Path.of(root + mount.getString("mountPath")));
            }
            files.forEach(file -> Scratch.write(
                    root.resolve("etc/mongowatch/" + file.getKey()), moved.apply((String) file.getValue())));
            Logins.leastPrivilege(cluster)
                    .forEach((variable, value) -> Scratch.write(
                            root.resolve("run/secrets/mongodb/"
                                    + variable.substring("MONGODB_".length())
                                            .toLowerCase(Locale.ROOT)
                                            .replace('_', '-')),
                            value));
            for (String part : List.of("crt", "key")) {
                Files.copy(Certificates.PEM.resolve("server." + part), root.resolve("run/secrets/web/tls." + part));
            }
            JsonObject probe = container.getJsonObject("readinessProbe").getJsonObject("httpGet");
            HttpClient client = Certificates.trustingClient();
            UnaryOperator<String> ask = path -> Await.io(() -> client.send(
                            HttpRequest.newBuilder(URI.create(probe.getString("scheme")
                                                    .toLowerCase(Locale.ROOT) + "://127.0.0.1:" + port + path))
                                    .build(),
                            HttpResponse.BodyHandlers.ofString()))
                    .body();
            try (ChildProcess agent = AgentProcess.command(
                    Map.of(),
                    container.getJsonArray("args").stream()
                            .map(argument -> moved.apply((String) argument))
                            .toArray(String[]::new))) {
                until("the probe", 30, () -> ask.apply(probe.getString("path")).contains("OK"));
                until(
                        "the members to be read",
                        60,
                        () -> ask.apply("/metrics")
                                .contains("mongowatch_collector_success{cluster=\"prod\",collector=\"members\"} 1"));
                assertThat(ask.apply("/api/v1/status")).contains("\"role\":\"watcher\"", "The settings exclude logs.");
                assertThat(root.resolve("var/lib/mongowatch/history.db")).exists();
            }
        }
    }

    @Test
    void theChartSplitsAFleetIntoSettingsThatTheAgentReads() throws Exception {
        Map<String, List<Settings>> pods = new HashMap<>();
        for (Object each : new Load(LoadSettings.builder().build())
                .loadAllFromString(Files.readString(render(FLEET).resolve("watchers.yaml")))) {
            JsonObject resource = JsonObject.mapFrom(each);
            String name = resource.getJsonObject("metadata").getString("name");
            if (resource.getString("kind").equals("ConfigMap") && name.contains("fleet")) {
                String text = resource.getJsonObject("data").getString("settings.yml");
                pods.put(
                        name,
                        SettingsLoader.load(
                                        Map.of(
                                                Option.CONFIG_FILE,
                                                List.of(Scratch.file("settings.yml", text)
                                                        .toString())),
                                        Map.of(),
                                        Detectors.specs())
                                .clusters());
            }
        }
        assertThat(pods.values().stream().flatMap(List::stream))
                .extracting(Settings::clusterName)
                .containsExactlyInAnyOrder("a", "b", "c", "d");
        assertThat(pods.get("watch-fleet-1")).extracting(Settings::clusterName).contains("a", "b");
        assertThat(pods.get("watch-fleet-1").get(0).tuning().feed().mode()).isEqualTo(FeedSettings.Mode.OPLOG);
    }

    @Test
    void theChartRefusesTwoClustersOfOneName() {
        assertThatThrownBy(() -> render("clusters: [{name: a, secret: s}, {name: a, secret: t}]"))
                .hasMessageContaining("two clusters are named a");
    }

    @Test
    void theSidecarOutlivesAnAgentThatCannotStartAndLinksToAnIpv6Pod() throws Exception {
        Path settings = Scratch.directory().resolve("settings.yml");
        String address = "127.0.0.1:" + Scratch.port();
        ChildProcess sidecar = new ChildProcess(
                List.of(
                        "agent/src/main/dist/bin/mongowatch-sidecar",
                        "--config.file=" + settings,
                        "--web.listen-address=" + address,
                        "--secrets.dir=" + Scratch.directory()),
                Map.of(
                        "MONGOWATCH_JAR",
                        Path.of("agent/target/mongowatch.jar").toAbsolutePath().toString(),
                        "MONGODB_URI",
                        "mongodb://127.0.0.1:" + Scratch.port(),
                        "POD_IP",
                        "fd00::7",
                        "MONGOWATCH_RESTART_SECONDS",
                        "1"));
        try {
            until("a second try", 30, () -> sidecar.output().split("starting it again", -1).length > 2);
            Files.writeString(settings, "{}");
            until(
                    "the agent",
                    30,
                    () -> Http.get("http://" + address + "/metrics").contains("url=\"http://[fd00::7]:19216\""));
        } finally {
            sidecar.signal("TERM");
        }
        assertThat(sidecar.exitCode()).isZero();
        assertThatThrownBy(() -> Http.get("http://" + address + "/-/ready")).hasMessageContaining("ConnectException");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mongowatch.service", "mongowatch@.service"})
    void systemdAcceptsTheUnit(String name) throws Exception {
        Path unit = Scratch.file(
                name,
                Files.readString(Path.of("agent/src/main/dist", name))
                        .replace(
                                "/opt/mongowatch",
                                Path.of("agent/src/main/dist").toAbsolutePath().toString()));
        assertThat(ChildProcess.run("systemd-analyze", "verify", unit.toString().replace("@.", "@prod.")))
                .doesNotContain("mongowatch");
    }
}
