package io.mongowatch.lab;

import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.Http;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The queries in the committed dashboards, with their variables at All. */
final class DashboardQueries {
    private DashboardQueries() {}

    static List<JsonObject> boards() {
        return Stream.of("overview", "storage", "sharding", "fleet")
                .map(name -> new JsonObject(Await.io(() -> Files.readString(Path.of("dashboards", name + ".json")))))
                .toList();
    }

    static List<String> all() {
        return boards().stream()
                .flatMap(board -> Stream.of(
                                Http.objects(board, "panels").stream()
                                        .flatMap(panel -> Http.objects(panel, "targets").stream())
                                        .map(target -> target.getString("expr")),
                                Http.objects(board.getJsonObject("annotations"), "list").stream()
                                        .map(annotation -> annotation.getString("expr")),
                                Http.objects(board.getJsonObject("templating"), "list").stream()
                                        .skip(1)
                                        .map(variable -> asPromQl(variable.getString("query"))))
                        .flatMap(queries -> queries))
                .map(DashboardQueries::expand)
                .distinct()
                .toList();
    }

    /** {@code label_values} is Grafana's own function. */
    private static String asPromQl(String variableQuery) {
        return variableQuery.replaceAll(
                "label_values\\((.*), (\\w+)\\)",
                "count by ($2) ($1) and on ($2) {$2!=\"\", __name__=\"mongowatch_collection_bytes\"}");
    }

    static String panel(String title, int target) {
        return expand(Http.objects(
                        boards().stream()
                                .flatMap(board -> Http.objects(board, "panels").stream())
                                .filter(panel -> panel.getString("title").equals(title))
                                .findFirst()
                                .orElseThrow(),
                        "targets")
                .get(target)
                .getString("expr"));
    }

    static String expand(String query) {
        return query.replaceAll("\\$(cluster|database|collection)", ".*").replace("$__rate_interval", "20s");
    }
}
