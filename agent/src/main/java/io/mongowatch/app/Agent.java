package io.mongowatch.app;

import io.mongowatch.config.ConfigException;
import io.mongowatch.config.Option;
import io.mongowatch.config.Settings;
import io.mongowatch.detect.Detectors;
import io.mongowatch.history.History;
import io.mongowatch.history.StateDirectory;
import io.mongowatch.model.Identity;
import io.mongowatch.model.Tuning;
import io.mongowatch.output.Build;
import io.mongowatch.output.Links;
import io.mongowatch.output.alert.AlertPush;
import io.mongowatch.output.alert.Notices;
import io.mongowatch.output.api.JsonReport;
import io.mongowatch.output.metrics.Exposition;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.source.AgentSources;
import io.mongowatch.source.Examination;
import io.mongowatch.web.WebServer;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@code run} command: watches and serves until it is told to stop. */
final class Agent {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

    private final Settings settings;
    private final Supplier<Settings> loader;
    private volatile Tuning tuning;
    private volatile String reloadError = "";

    Agent(Settings settings, Supplier<Settings> loader) {
        this.settings = settings;
        this.loader = loader;
        this.tuning = settings.tuning();
    }

    int run() {
        Path path = settings.stateDir();
        if (path == null) {
            return watch("");
        }
        try (StateDirectory directory = StateDirectory.claim(path)
                .orElseThrow(() -> new ConfigException("another agent is using the state directory " + path
                        + "; stop it, or give this one its own --state.dir"))) {
            return watch(directory.id());
        }
    }

    private int watch(String stateId) {
        String host = hostName();
        boolean everywhere =
                settings.listenHost().equals("0.0.0.0") || settings.listenHost().equals("::");
        String reachable = everywhere
                ? host
                : settings.listenHost().contains(":") ? "[" + settings.listenHost() + "]" : settings.listenHost();
        String address = (settings.webSecurity().tls() == null ? "http://" : "https://") + reachable + ":"
                + settings.listenPort();
        Links links =
                new Links(settings.externalUrl().isEmpty() ? address : settings.externalUrl(), settings.grafanaUrl());
        History history = new History(settings.stateDir(), BsonKey::parse, settings.redact());
        Vertx vertx = EventLoops.start();
        Notices notices = new Notices(Detectors.specs());
        List<AlertPush> pushes = settings.alertmanagers().stream()
                .map(url -> new AlertPush(vertx.createHttpClient(), url, links, notices))
                .toList();
        AgentLoop watcher = new AgentLoop(
                vertx,
                settings,
                () -> tuning,
                AgentSources.Participation.valueOf(settings.roleMode().name()),
                Examination.Effort.WATCH,
                new Identity(
                        host + ":" + settings.listenPort(),
                        stateId,
                        links.agent().replaceFirst("//[^/]*@", "//")),
                history,
                snapshot -> {
                    notices.follow(snapshot);
                    pushes.forEach(push -> push.offer(snapshot));
                });
        Build build = Build.current();
        Exposition metrics = new Exposition(watcher::snapshot, notices, links, build, own -> {
            pushes.forEach(push -> push.export(own));
            own.flag(Exposition.RELOAD, reloadError.isEmpty());
            if (history.isOnDisk()) {
                own.flag(Exposition.STATE, history.isSaving());
            }
        });
        JsonReport report = new JsonReport(links, Detectors.specs(), settings.redact());
        serve(
                vertx,
                new WebServer(
                        settings,
                        metrics,
                        new LiveAnswers(vertx, report, watcher, history, build.version(), () -> reloadError)));
        LOG.info("mongowatch {} serves {}", build.version(), address);
        if (settings.clusterName().equals(Option.CLUSTER_NAME.defaultValue()) && !pushes.isEmpty()) {
            LOG.warn("This cluster has no name of its own, so Alertmanager would merge its alerts with"
                    + " those of any other that has none; set --cluster.name");
        }
        EventLoops.deployUntilExit(vertx, watcher);
        HangupSignal.handle(this::reload);
        return Promise.<Integer>promise().future().await();
    }

    private void serve(Vertx vertx, WebServer server) {
        vertx.deployVerticle(server)
                .recover(failure -> Future.failedFuture(new ConfigException(
                        failure instanceof IOException || settings.webSecurity().tls() == null
                                ? "cannot listen on " + settings.listenHost() + ":" + settings.listenPort() + ": "
                                        + failure.getMessage()
                                : "the files in tls_server_config must be a PEM certificate and its unencrypted key")))
                .await();
    }

    private void reload() {
        try {
            tuning = loader.get().tuning();
            reloadError = "";
            LOG.info("Reloaded the settings");
        } catch (ConfigException e) {
            reloadError = "the settings were not reloaded: " + e.getMessage();
            LOG.error("Keeping the old settings: {}", e.getMessage());
        }
    }

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            return System.getenv().getOrDefault("HOSTNAME", "localhost");
        }
    }
}
