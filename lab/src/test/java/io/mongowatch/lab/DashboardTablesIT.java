package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Programs;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Every table of the dashboards, from real Prometheus through Grafana's own transformations and units. */
class DashboardTablesIT {
    private static final long DAY = 86_400;
    private static final long NOW = System.currentTimeMillis() / 1000 / 3600 * 3600 - 4 * 3600;
    private static final String ORDERS = "database=\"shop\",collection=\"orders\",shard=\"s1\"";

    /** Each line is a metric, its labels, and its values two weeks ago, a week ago and now, or only now. */
    private static final String SERIES = """
    finding_detail|kind="large_document",severity="critical",ORDERS,id="a1",culprit="log",\
    figure="size bytes",unit="bytes",finding_url="http://agent/#finding-a1"|15728640
    finding_detail|kind="document_growth",severity="warning",ORDERS,id="b2",culprit="log",\
    figure="seconds to limit",unit="seconds",finding_url="http://agent/#finding-b2"|5400
    finding_detail|kind="hot_shard",severity="warning",ORDERS,id="c3",caused_by="jumbo_chunk",\
    figure="share",unit="ratio",finding_url="http://agent/#finding-c3"|0.92
    finding_detail|kind="array_rewrite",severity="info",ORDERS,id="d4",\
    figure="oplog bytes per second",unit="bytes_per_second",finding_url="http://agent/#finding-d4"|2097152
    finding_detail|kind="election_storm",severity="info",shard="s1",id="e5",\
    figure="elections",unit="count",finding_url="http://agent/#finding-e5"|1200
    alert|kind="large_document",severity="critical",ORDERS|1
    alert|kind="document_growth",severity="warning",ORDERS|1
    collection_bytes|ORDERS|1073741824 2147483648 5368709120
    shard_write_share|shard="s1"|0.75
    shard_bytes|shard="s1"|5368709120
    shard_chunks|shard="s1"|40
    replication_lag_seconds|shard="s1"|2
    history_store_bytes|shard="s1"|1048576
    oplog_window_seconds|shard="s1"|172800
    disk_free_bytes|shard="s1"|10737418240
    disk_full_seconds|shard="s1"|259200
    up||1
    cluster_role||1
    detector_blind|detector="reshard"|0
    stream_lag_seconds|shard="s1"|1
    snapshot_timestamp_seconds||%d
    """.formatted(NOW - 5).replace("ORDERS", ORDERS);

    private static final Map<String, String> EXPECTED = Map.of(
            "Findings", """
    Urgency | Cluster | Kind | Database | Collection | Shard | Culprit | Caused by | Id | \
    Figure | Duration | Size | Rate | Share | Number
    1 critical | prod | large_document | shop | orders | s1 | log |  | a1 <http://agent/#finding-a1> | \
    size bytes | – | 15 MiB | – | – | –
    2 warning | prod | document_growth | shop | orders | s1 | log |  | b2 <http://agent/#finding-b2> | \
    seconds to limit | 1.50 hours | – | – | – | –
    3 not alerting | prod | hot_shard | shop | orders | s1 |  | jumbo_chunk | c3 <http://agent/#finding-c3> | \
    share | – | – | – | 92% | –
    4 info | prod | array_rewrite | shop | orders | s1 |  |  | d4 <http://agent/#finding-d4> | \
    oplog bytes per second | – | – | 2 MiB/s | – | –
    4 info | prod | election_storm |  |  | s1 |  |  | e5 <http://agent/#finding-e5> | elections | – | – | – | – | 1,200
    """,
            "Shards", """
    Cluster | Shard | Write share | Data | Chunks | Replication lag | \
    History store | Oplog window | Free disk | Disk full in
    prod | s1 | 75% | 5 GiB | 40 | 2 s | 1 MiB | 2 days | 10 GiB | 3 days
    """,
            "Growth against last week", """
    Cluster | Database | Collection | Size | This week | Last week
    prod | shop | orders | 5 GiB | 3 GiB | 1 GiB
    """,
            "Clusters", """
    Cluster | Watched | Critical | Warnings | Blind detectors | Data age | Stream lag | Agents | Data
    prod <d/mongowatch-overview?var-cluster=prod&${datasource:queryparam}> | Yes | 1 | 1 | 0 | 5 s | 1 s | 2 | 5 GiB
    """);

    @Test
    void everyTableHasItsColumnsInOrderAndEachFigureInItsUnit() {
        String address = "127.0.0.1:" + Scratch.port();
        Path store = Scratch.directory();
        ChildProcess.run(
                Programs.monitoring("promtool"),
                "tsdb",
                "create-blocks-from",
                "openmetrics",
                "--max-block-duration=2000h",
                Scratch.file("past.txt", past()).toString(),
                store.toString());
        try (ChildProcess prometheus = new ChildProcess(
                List.of(
                        Programs.monitoring("prometheus"),
                        "--config.file=" + Scratch.file("prometheus.yml", "{}"),
                        "--storage.tsdb.path=" + store,
                        "--storage.tsdb.retention.time=1y",
                        "--web.listen-address=" + address),
                Map.of())) {
            until(
                    "Prometheus",
                    30,
                    () -> prometheus.isAlive()
                            && !Http.get("http://" + address + "/-/ready").isEmpty());
            Map<String, String> shown = DashboardQueries.boards().stream()
                    .flatMap(board -> Http.objects(board, "panels").stream())
                    .filter(panel -> panel.getString("type").equals("table"))
                    .toList()
                    .parallelStream()
                    .collect(Collectors.toMap(panel -> panel.getString("title"), panel -> show(panel, address)));
            assertThat(shown.keySet()).isEqualTo(EXPECTED.keySet());
            shown.forEach((title, table) -> assertThat(table).isEqualTo(EXPECTED.get(title)));
        }
    }

    /** Two agents report everything. */
    private static String past() {
        StringBuilder text = new StringBuilder();
        SERIES.lines().map(line -> line.split("\\|")).forEach(parts -> {
            String[] values = parts[2].split(" ");
            for (String agent : List.of("a", "b")) {
                for (int i = 0; i < values.length; i++) {
                    text.append("mongowatch_%s{cluster=\"prod\",instance=\"%s\"%s} %s %d\n"
                            .formatted(
                                    parts[0],
                                    agent,
                                    parts[1].isEmpty() ? "" : "," + parts[1],
                                    values[i],
                                    NOW - 7 * DAY * (values.length - 1 - i)));
                }
            }
        });
        return text + "# EOF\n";
    }

    private static String show(JsonObject panel, String prometheus) {
        List<JsonArray> answers = Http.objects(panel, "targets").stream()
                .map(target -> new JsonObject(Http.get("http://" + prometheus + "/api/v1/query?time=" + NOW + "&query="
                                + URLEncoder.encode(DashboardQueries.expand(target.getString("expr")), UTF_8)))
                        .getJsonObject("data")
                        .getJsonArray("result"))
                .toList();
        ChildProcess node = new ChildProcess(
                List.of(
                        "node",
                        "lab/src/test/resources/grafana-table.js",
                        Scratch.file(
                                        "input.json",
                                        JsonObject.of("panel", panel, "answers", answers)
                                                .encode())
                                .toString()),
                Map.of("NODE_PATH", Programs.grafanaModules().toString(), "LC_ALL", "en_US.UTF-8"));
        assertThat(node.exitCode()).as(node.output()).isZero();
        JsonObject result = new JsonObject(node.output().substring(node.output().indexOf("{\"tables\"")));
        assertThat(result.getInteger("tables")).isEqualTo(1);
        return result.getJsonArray("lines").stream().map(line -> line + "\n").collect(Collectors.joining());
    }
}
