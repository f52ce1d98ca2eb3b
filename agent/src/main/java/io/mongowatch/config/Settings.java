package io.mongowatch.config;

import io.mongowatch.model.Labelled;
import io.mongowatch.model.Tuning;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * All of the agent's settings. Addresses are empty when not given, and never end in a slash.
 *
 * @param clusters those of each cluster of a fleet; empty for an agent of one cluster
 */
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
        Tuning tuning,
        List<Settings> clusters) {
    /** Whether the agent watches always, never, or when no other does. */
    public enum RoleMode implements Labelled {
        AUTO,
        ON,
        OFF
    }

    public boolean isFleet() {
        return !clusters.isEmpty();
    }

    /** The settings of each cluster that is to be watched. */
    public List<Settings> watched() {
        return isFleet() ? clusters : List.of(this);
    }

    /** Whether a watch that was started with the others can go on with these. */
    public boolean differsOnlyInTuning(Settings other) {
        return mongo.equals(other.mongo)
                && grafanaUrl.equals(other.grafanaUrl)
                && Objects.equals(stateDir, other.stateDir)
                && roleMode == other.roleMode
                && alertmanagers.equals(other.alertmanagers)
                && redact == other.redact;
    }
}
