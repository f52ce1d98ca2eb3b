package io.mongowatch.config;

import io.mongowatch.model.Labelled;
import io.mongowatch.model.Tuning;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All of the agent's settings. Addresses are empty when not given, and never end in a slash. */
public record Settings(
        MongoSettings mongo,
        String listenHost,
        int listenPort,
        WebSecurity webSecurity,
        String externalUrl,
        String grafanaUrl,
        @Nullable Path stateDir,
        String clusterName,
        RoleMode roleMode,
        List<URI> alertmanagers,
        boolean redact,
        String logLevel,
        boolean jsonLog,
        Tuning tuning) {
    /** Whether the agent watches always, never, or when no other does. */
    public enum RoleMode implements Labelled {
        AUTO,
        ON,
        OFF
    }
}
