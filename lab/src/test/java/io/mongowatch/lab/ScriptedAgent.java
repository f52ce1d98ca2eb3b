package io.mongowatch.lab;

import io.mongowatch.config.Option;
import io.mongowatch.config.Settings;
import io.mongowatch.config.SettingsLoader;
import io.mongowatch.history.HistoryQuery;
import io.mongowatch.history.LoadAnswer;
import io.mongowatch.history.LoadQuery;
import io.mongowatch.history.QueryAnswer;
import io.mongowatch.history.QuerySearch;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.output.api.CollectionQuery;
import io.mongowatch.output.api.LoadJson;
import io.mongowatch.output.api.QueriesJson;
import io.mongowatch.web.Answers;
import io.mongowatch.web.Clusters;
import io.mongowatch.web.WebServer;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The agent's real web server under a path prefix, with no database behind it. Its answers begin as the files under
 * {@code resources/page}, which are a real agent's cut short, and a test changes them through {@link #change}.
 */
final class ScriptedAgent implements Answers, Clusters, AutoCloseable {
    final JsonObject status = read("status");
    final List<JsonObject> findings = new ArrayList<>(Http.objects(read("findings"), "findings"));
    final List<JsonObject> collections = new ArrayList<>(List.of(read("collection")));
    final List<JsonObject> pastEpisodes = new ArrayList<>();
    final List<LoadQuery> loadQueries = new CopyOnWriteArrayList<>();
    final JsonObject history = read("history");

    private final String address = "127.0.0.1:" + Scratch.port();
    private Vertx vertx;

    ScriptedAgent() {
        start("http_server_config: {headers: {X-Frame-Options: deny}}");
    }

    private static JsonObject read(String name) {
        return new JsonObject(Await.io(() -> Files.readString(Path.of("lab/src/test/resources/page", name + ".json"))));
    }

    /** Starts it, or starts it again after {@link #close}, with this text as its {@code --web.config.file}. */
    void start(String webConfig) {
        Settings settings = SettingsLoader.load(
                Map.of(
                        Option.LISTEN_ADDRESS, List.of(address),
                        Option.EXTERNAL_URL, List.of(url()),
                        Option.WEB_CONFIG_FILE,
                                List.of(Scratch.file("web.yml", webConfig).toString())),
                Map.of("MONGODB_URI", "mongodb://" + address),
                List.of());
        vertx = Vertx.vertx();
        vertx.deployVerticle(new WebServer(settings, this)).await();
    }

    String url() {
        return "http://" + address + "/watch";
    }

    /** No answer shows a part of the change. */
    synchronized void change(Runnable edit) {
        edit.run();
    }

    @Override
    public boolean isFleet() {
        return false;
    }

    @Override
    public Map<String, Answers> answers() {
        return Map.of("", this);
    }

    @Override
    public String list() {
        throw new AssertionError("the page of one cluster does not ask for the list");
    }

    @Override
    public String metrics() {
        throw new AssertionError("the page does not ask for the metrics");
    }

    @Override
    public synchronized String status() {
        return status.encode();
    }

    @Override
    public synchronized String findings() {
        return JsonObject.of("findings", findings).encode();
    }

    @Override
    public synchronized String episodes(HistoryQuery query) {
        List<JsonObject> episodes = Stream.concat(findings.stream(), pastEpisodes.stream())
                .filter(each -> query.findingId().isEmpty() || query.findingId().equals(each.getString("id")))
                .map(each -> each.copy().put("peak_severity", each.getString("severity")))
                .toList();
        return history.copy().put("episodes", episodes).encode();
    }

    @Override
    public String queries(QuerySearch search) {
        return QueriesJson.of(QueryAnswer.NONE);
    }

    /** A minute with a blank in it. The two series are named for the dimension, and the greater looks like markup. */
    @Override
    public synchronized String load(LoadQuery query) {
        loadQueries.add(query);
        List<Long> steps = LongStream.range(0, 60)
                .mapToObj(i -> 1_798_700_000_000L + 1000 * i)
                .toList();
        return LoadJson.of(
                query,
                new LoadAnswer(
                        1000,
                        steps,
                        IntStream.range(0, 60).mapToObj(i -> i / 5 != 1).toList(),
                        List.of(
                                new LoadAnswer.Series(
                                        query.by() == LoadQuery.Dimension.WAIT
                                                ? "tickets"
                                                : "<img src=x> & " + query.by().label(),
                                        Collections.nCopies(60, 6.0)),
                                new LoadAnswer.Series("running", Collections.nCopies(60, 2.0))),
                        OptionalDouble.of(4)));
    }

    @Override
    public synchronized Future<String> collections(CollectionQuery query) {
        List<JsonObject> matching = collections.stream()
                .filter(row -> row.getString("namespace").contains(query.search()))
                .filter(row -> query.namespace().isEmpty() || query.namespace().equals(row.getString("namespace")))
                .toList();
        List<JsonObject> page =
                matching.stream().skip(query.offset()).limit(query.limit()).toList();
        return Future.succeededFuture(
                JsonObject.of("collections", page, "total", matching.size(), "left_out", List.of())
                        .encode());
    }

    @Override
    public synchronized Future<String> indexes(CollectionQuery query) {
        return Future.succeededFuture(JsonObject.of("create", List.of(), "drop", List.of(), "not_covered", List.of())
                .encode());
    }

    @Override
    public void close() {
        if (vertx != null) {
            vertx.close().await();
            vertx = null;
        }
    }
}
