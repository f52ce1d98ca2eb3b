package io.mongowatch.app;

import io.mongowatch.config.ConfigException;
import io.mongowatch.config.Settings;
import io.mongowatch.output.Build;
import io.mongowatch.web.WebServer;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@code run} command: watches and serves until it is told to stop. */
final class Agent {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

    private final Settings settings;
    private final Supplier<Settings> loader;

    Agent(Settings settings, Supplier<Settings> loader) {
        this.settings = settings;
        this.loader = loader;
    }

    int run() {
        String host = hostName();
        boolean everywhere =
                settings.listenHost().equals("0.0.0.0") || settings.listenHost().equals("::");
        String reachable = everywhere
                ? host
                : settings.listenHost().contains(":") ? "[" + settings.listenHost() + "]" : settings.listenHost();
        String address = (settings.webSecurity().tls() == null ? "http://" : "https://") + reachable + ":"
                + settings.listenPort();
        Host process = new Host(settings);
        Fleet fleet = new Fleet(
                process,
                settings,
                host + ":" + settings.listenPort(),
                settings.externalUrl().isEmpty() ? address : settings.externalUrl());
        serve(process.vertx, new WebServer(settings, fleet));
        LOG.info("mongowatch {} serves {}", Build.current().version(), address);
        fleet.start();
        HangupSignal.handle(() -> fleet.reload(loader));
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

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            return System.getenv().getOrDefault("HOSTNAME", "localhost");
        }
    }
}
