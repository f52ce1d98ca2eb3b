package io.mongowatch.web;

import io.mongowatch.config.Settings;
import io.mongowatch.json.Json;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.MultiMap;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.net.URI;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The routes. They read the latest snapshot on an event loop of their own, so a busy watcher delays none of them. */
public final class WebServer extends VerticleBase {
    private static final Logger LOG = LoggerFactory.getLogger(WebServer.class);
    private static final String JSON = "application/json";
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
            + "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    private final Settings settings;
    private final Clusters clusters;

    public WebServer(Settings settings, Clusters clusters) {
        this.settings = settings;
        this.clusters = clusters;
    }

    @Override
    public Future<?> start() {
        Router root = Router.router(vertx);
        root.route().handler(request -> {
            request.response()
                    .putHeader("Content-Security-Policy", POLICY)
                    .putHeader("X-Content-Type-Options", "nosniff")
                    .putHeader("Referrer-Policy", "no-referrer")
                    .putHeader("Cache-Control", "no-store");
            settings.webSecurity().headers().forEach(request.response()::putHeader);
            request.next();
        });
        // A proxy may or may not strip the prefix, so both work.
        String prefix = URI.create(settings.externalUrl()).getPath();
        if (!prefix.isEmpty()) {
            // The page's addresses are relative, so it needs the slash.
            root.getWithRegex(Pattern.quote(prefix)).handler(request -> request.redirect(prefix + "/"));
            root.route(prefix + "/*").subRouter(routes());
        }
        root.route("/*").subRouter(routes());
        root.errorHandler(500, request -> {
            LOG.error(
                    "A request failed with {}",
                    request.failure() == null
                            ? "no cause"
                            : request.failure().getClass().getName());
            request.response().setStatusCode(500).end();
        });
        root.errorHandler(400, request -> request.response().setStatusCode(400).end());
        return listen(root);
    }

    private Router routes() {
        Router router = Router.router(vertx);
        // A probe has no login, and these two tell nothing about the cluster.
        Stream.of("/-/healthy", "/-/ready")
                .forEach(path -> router.route(path)
                        .method(HttpMethod.GET)
                        .method(HttpMethod.HEAD)
                        .handler(request -> request.end("OK\n")));
        if (!settings.webSecurity().users().isEmpty()) {
            router.route().handler(new BasicAuth(settings.webSecurity().users()));
        }
        router.get("/metrics")
                .handler(forAll("text/plain; version=0.0.4; charset=utf-8", clusters::metrics, Answers::metrics));
        router.get("/api/v1/findings").handler(forAll(JSON, clusters::findings, Answers::findings));
        router.get("/api/v1/clusters").handler(request -> json(request, clusters.list()));
        router.get("/api/v1/status")
                .handler(request -> chosen(request).ifPresent(answers -> json(request, answers.status())));
        router.get("/api/v1/episodes").handler(fromHistory(EpisodesRoute::query, Answers::episodes));
        router.get("/api/v1/collections").handler(withParameters(CollectionsRoute::query, Answers::collections));
        router.get("/api/v1/indexes").handler(withParameters(CollectionsRoute::forIndexes, Answers::indexes));
        router.get("/api/v1/load").handler(fromHistory(LoadRoute::query, Answers::load));
        router.get("/api/v1/queries").handler(fromHistory(QueriesRoute::query, Answers::queries));
        Pages.mount(router, request -> clusters.isFleet() && !clusters.answers().containsKey(nameIn(request)));
        return router;
    }

    private static String nameIn(RoutingContext request) {
        return Objects.requireNonNullElse(request.queryParams().get("cluster"), "");
    }

    /** The cluster that a request is for. If there is none, the request has been answered. */
    private Optional<Answers> chosen(RoutingContext request) {
        Map<String, Answers> all = clusters.answers();
        String name = clusters.isFleet() ? nameIn(request) : "";
        Optional<Answers> found = name.isEmpty() && all.size() == 1
                ? all.values().stream().findFirst()
                : Optional.ofNullable(all.get(name));
        if (found.isEmpty()) {
            refuse(request, name.isEmpty() ? 400 : 404, "cluster must name one of those at /api/v1/clusters");
        }
        return found;
    }

    /** A route that covers a whole fleet unless the request names a cluster. */
    private Handler<RoutingContext> forAll(String type, Supplier<String> ofAll, Function<Answers, String> ofOne) {
        return request -> (clusters.isFleet() && !nameIn(request).isEmpty()
                        ? chosen(request).map(ofOne)
                        : Optional.of(ofAll.get()))
                .ifPresent(body ->
                        request.response().putHeader("Content-Type", type).end(body));
    }

    /** Reads the history off the event loop, one request at a time. The parser is also given the present time. */
    private <Q> Handler<RoutingContext> fromHistory(
            BiFunction<MultiMap, Long, Q> parser, BiFunction<Answers, Q, String> reader) {
        return withParameters(
                parameters -> parser.apply(parameters, System.currentTimeMillis()),
                (answers, query) -> vertx.executeBlocking(() -> reader.apply(answers, query)));
    }

    /** If the parser throws {@link IllegalArgumentException}, the answer is 400. */
    private <Q> Handler<RoutingContext> withParameters(
            Function<MultiMap, Q> parser, BiFunction<Answers, Q, Future<String>> body) {
        return request -> chosen(request).ifPresent(answers -> {
            Q query;
            try {
                query = parser.apply(request.queryParams());
            } catch (IllegalArgumentException e) {
                refuse(request, 400, String.valueOf(e.getMessage()));
                return;
            }
            body.apply(answers, query).onSuccess(text -> json(request, text)).onFailure(request::fail);
        });
    }

    private static void refuse(RoutingContext request, int status, String error) {
        request.response().setStatusCode(status);
        json(request, Json.write(Map.of("error", error)));
    }

    private static void json(RoutingContext request, String body) {
        request.response().putHeader("Content-Type", JSON).end(body);
    }

    private Future<?> listen(Router root) {
        HttpServerOptions options =
                new HttpServerOptions().setHttp2ClearTextEnabled(false).setIdleTimeout(120);
        Optional<ServerTls> tls =
                Optional.ofNullable(settings.webSecurity().tls()).map(ServerTls::new);
        return vertx.createHttpServer(tls.map(given -> given.applyTo(options)).orElse(options))
                .requestHandler(root)
                .listen(settings.listenPort(), settings.listenHost())
                .onSuccess(server -> tls.ifPresent(
                        given -> vertx.setPeriodic(ServerTls.RENEWAL_MILLIS, timer -> given.renew(vertx, server))));
    }
}
