package io.mongowatch.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Optional;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.html.HtmlRenderer;

/** Serves the page and the runbooks from the jar. Nothing is unpacked to disk, so the root may be read-only. */
final class Pages {
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

    private Pages() {}

    static void mount(Router router) {
        router.get("/").handler(request -> send(request, "html", resource("/web/index.html")));
        router.getWithRegex("/static/(?<name>[\\w-]+(?:\\.\\w+)*\\.(?<type>js|css|svg))")
                .handler(request -> {
                    String name = request.pathParam("name");
                    send(
                            request,
                            request.pathParam("type"),
                            resource((name.startsWith("uPlot") ? UPLOT : "/web/") + name));
                });
        router.getWithRegex("/runbooks/(?<name>[A-Za-z]+)(?:\\.md)?")
                .handler(request -> send(
                        request,
                        "html",
                        resource("/runbooks/" + request.pathParam("name") + ".md")
                                .flatMap(markdown -> resource("/web/runbook.html")
                                        .map(frame -> frame.replace("{title}", request.pathParam("name"))
                                                .replace(
                                                        "{body}",
                                                        HtmlRenderer.builder()
                                                                .escapeHtml(true)
                                                                .build()
                                                                .render(Parser.builder()
                                                                        .build()
                                                                        .parse(markdown)))))));
    }

    private static void send(RoutingContext request, String type, Optional<String> body) {
        body.ifPresentOrElse(
                text -> request.response()
                        .putHeader("Content-Type", TYPES.get(type) + "; charset=utf-8")
                        .end(text),
                request::next);
    }

    private static Optional<String> resource(String name) {
        try (InputStream in = Pages.class.getResourceAsStream(name)) {
            return in == null ? Optional.empty() : Optional.of(new String(in.readAllBytes(), UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
