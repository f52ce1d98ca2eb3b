package io.mongowatch.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.commonmark.Extension;
import org.commonmark.ext.gfm.tables.TablesExtension;
import org.commonmark.node.Heading;
import org.commonmark.node.Node;
import org.commonmark.node.Text;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.html.HtmlRenderer;

/** Serves the page and the runbooks from the jar. Nothing is unpacked to disk, so the root may be read-only. */
final class Pages {
    /** A file's path, in which no part can lead upward. */
    private static final String FILE = "(?<file>(?:[\\w-]+/){0,3}[\\w-]+(?:\\.\\w+){0,3}\\.(?<type>js|css|svg))";

    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

    private Pages() {}

    static void mount(Router router, Predicate<RoutingContext> showsTheFleet) {
        router.get("/")
                .handler(request -> send(
                        request,
                        "html",
                        resource("/web/index.html")
                                .map(page -> showsTheFleet.test(request)
                                        ? page.replace("static/app.js", "static/fleet.js")
                                        : page)));
        serveFiles(router, "/static/", "/web/");
        for (String library : List.of("lit-html", "uplot")) {
            serveFiles(router, "/static/lib/" + library + "/", webJarDirectory(library));
        }
        router.getWithRegex("/runbooks/(?<name>[A-Za-z]+)(?:\\.md)?")
                .handler(request -> send(request, "html", runbook(request.pathParam("name"))));
    }

    private static void serveFiles(Router router, String path, String directory) {
        router.getWithRegex(path + FILE)
                .handler(request ->
                        send(request, request.pathParam("type"), resource(directory + request.pathParam("file"))));
    }

    /** The directory is named after the version, which is read from the jar so that only the pom states it. */
    private static String webJarDirectory(String library) {
        String version = resource("/META-INF/maven/org.webjars.npm/" + library + "/pom.properties")
                .orElseThrow()
                .replaceFirst("(?s).*\\bversion=(\\S+).*", "$1");
        return "/META-INF/resources/webjars/" + library + "/" + version + "/";
    }

    private static Optional<String> runbook(String name) {
        String frame = resource("/web/runbook.html").orElseThrow().replace("{title}", name);
        return resource("/runbooks/" + name + ".md").map(markdown -> frame.replace("{body}", html(markdown)));
    }

    static String html(String markdown) {
        List<Extension> extensions = List.of(TablesExtension.create());
        return HtmlRenderer.builder()
                .extensions(extensions)
                .escapeHtml(true)
                .attributeProviderFactory(context -> Pages::nameHeading)
                .build()
                .render(Parser.builder().extensions(extensions).build().parse(markdown));
    }

    /** Runbooks link to each other's headings, by the names that GitHub gives them. */
    private static void nameHeading(Node node, String tag, Map<String, String> attributes) {
        if (node instanceof Heading && node.getFirstChild() instanceof Text text) {
            attributes.put(
                    "id",
                    text.getLiteral()
                            .toLowerCase(Locale.ROOT)
                            .replaceAll("[^\\w -]", "")
                            .replace(' ', '-'));
        }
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
