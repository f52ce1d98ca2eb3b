package io.mongowatch.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.Http;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** A webhook receiver that keeps each alert that Alertmanager sends to the pager. */
final class WebhookReceiver implements AutoCloseable {
    private final com.sun.net.httpserver.HttpServer server = Await.io(() ->
            com.sun.net.httpserver.HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));
    final List<JsonObject> pages = new CopyOnWriteArrayList<>();
    final List<JsonObject> tickets = new CopyOnWriteArrayList<>();

    /** What an agent sent when it was given this receiver as its Alertmanager. */
    final List<JsonArray> pushes = new CopyOnWriteArrayList<>();

    /** What Alertmanager sent as if to Slack, and as if to PagerDuty. */
    final List<JsonObject> slack = new CopyOnWriteArrayList<>();

    final List<JsonObject> pagerDuty = new CopyOnWriteArrayList<>();

    WebhookReceiver() {
        Map.of("/slack", slack, "/pagerduty", pagerDuty)
                .forEach((path, kept) -> server.createContext(path, exchange -> {
                    kept.add(new JsonObject(
                            Buffer.buffer(exchange.getRequestBody().readAllBytes())));
                    exchange.sendResponseHeaders(200, 2);
                    exchange.getResponseBody().write("ok".getBytes(UTF_8));
                    exchange.close();
                }));
        server.createContext("/api/v2/alerts", exchange -> {
            pushes.add(new JsonArray(Buffer.buffer(exchange.getRequestBody().readAllBytes())));
            exchange.sendResponseHeaders(200, -1);
            exchange.close();
        });
        server.createContext("/", exchange -> {
            (exchange.getRequestURI().getPath().equals("/page") ? pages : tickets)
                    .addAll(Http.objects(
                            new JsonObject(
                                    Buffer.buffer(exchange.getRequestBody().readAllBytes())),
                            "alerts"));
            exchange.sendResponseHeaders(200, -1);
            exchange.close();
        });
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    List<String> statuses() {
        return pages.stream().map(page -> page.getString("status")).toList();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
