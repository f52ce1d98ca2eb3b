package io.mongowatch.web;

import io.mongowatch.config.Settings;
import io.mongowatch.json.Json;
import io.mongowatch.output.metrics.Exposition;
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
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
            + "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    private final Settings settings;
    private final Exposition metrics;
    private final Answers answers;

    public WebServer(Settings settings, Exposition metrics, Answers answers) {
        this.settings = settings;
        this.metrics = metrics;
        this.answers = answers;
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
                .handler(request -> request.response()
                        .putHeader("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
                        .end(metrics.scrape()));
        router.get("/api/v1/findings").handler(request -> json(request, answers.findings()));
        router.get("/api/v1/status").handler(request -> json(request, answers.status()));
        router.get("/api/v1/episodes").handler(fromHistory(EpisodesRoute::query, answers::episodes));
        router.get("/api/v1/collections")
                .handler(request ->
                        answer(request, () -> CollectionsRoute.query(request.queryParams()), answers::collections));
        router.get("/api/v1/indexes")
                .handler(request ->
                        answer(request, () -> CollectionsRoute.forIndexes(request.queryParams()), answers::indexes));
        router.get("/api/v1/load").handler(fromHistory(LoadRoute::query, answers::load));
        router.get("/api/v1/queries").handler(fromHistory(QueriesRoute::query, answers::queries));
        Pages.mount(router);
        return router;
    }

    /** Reads the history off the event loop, one request at a time. The parser is also given the present time. */
    private <Q> Handler<RoutingContext> fromHistory(BiFunction<MultiMap, Long, Q> parser, Function<Q, String> reader) {
        return request -> answer(
                request,
                () -> parser.apply(request.queryParams(), System.currentTimeMillis()),
                query -> vertx.executeBlocking(() -> reader.apply(query)));
    }

    /** Answers a request with parameters. If the parser throws {@link IllegalArgumentException}, the answer is 400. */
    static <Q> void answer(RoutingContext request, Supplier<Q> parser, Function<Q, Future<String>> body) {
        Q query;
        try {
            query = parser.get();
        } catch (IllegalArgumentException e) {
            request.response().setStatusCode(400);
            json(request, Json.write(Map.of("error", String.valueOf(e.getMessage()))));
            return;
        }
        body.apply(query).onSuccess(text -> json(request, text)).onFailure(request::fail);
    }

    private static void json(RoutingContext request, String body) {
        request.response().putHeader("content-type", "application/json").end(body);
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
