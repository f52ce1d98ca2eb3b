package io.mongowatch.lab.cluster;

import static io.mongowatch.lab.cluster.Await.until;
import static java.util.Objects.requireNonNull;

import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Several small clusters, and the settings file that lists them. */
public final class LabFleet implements AutoCloseable {
    private final Path file = Scratch.directory().resolve("fleet.yml");
    private final Map<String, Cluster> clusters = new LinkedHashMap<>();

    /** The entries of the file, which may be changed before it is written. */
    public final Map<String, JsonObject> entries = new LinkedHashMap<>();

    /** One with authentication gets a login of its own, with the grants that the agent prints. */
    public Cluster add(String name, Layout layout) {
        Cluster cluster = layout.start();
        clusters.put(name, cluster);
        JsonObject entry = JsonObject.of("name", name);
        if (layout.auth) {
            Path secrets = Scratch.directory();
            Logins.leastPrivilege(cluster)
                    .forEach((variable, value) -> Scratch.write(
                            secrets.resolve(variable.substring("MONGODB_".length())
                                    .toLowerCase(Locale.ROOT)
                                    .replace('_', '-')),
                            value));
            entry.put("secrets", JsonObject.of("dir", secrets.toString()));
        } else {
            entry.put("mongodb", JsonObject.of("uri", cluster.uri()));
        }
        entries.put(name, entry);
        return cluster;
    }

    public Cluster get(String name) {
        return requireNonNull(clusters.get(name));
    }

    public Collection<Cluster> all() {
        return clusters.values();
    }

    /** Writes the file, and returns the flag that names it. */
    public String write() {
        Scratch.write(
                file, JsonObject.of("clusters", List.copyOf(entries.values())).encodePrettily());
        return "--config.file=" + file;
    }

    /** Starts an agent, and waits until it has a role in every cluster. */
    public AgentProcess watch(String... arguments) {
        AgentProcess agent = new AgentProcess(
                Map.of(),
                Stream.concat(Stream.of(write()), Stream.of(arguments)).toArray(String[]::new));
        until(
                "a role in every cluster",
                90,
                () -> named(agent, "watcher").size() + named(agent, "standby").size() == entries.size());
        return agent;
    }

    /** The clusters that an agent can reach, and in which it has this role. */
    public static List<String> named(AgentProcess agent, String role) {
        return Http.objects(new JsonObject(agent.get("/api/v1/clusters")), "clusters").stream()
                .filter(cluster ->
                        cluster.getBoolean("up") && cluster.getString("role").equals(role))
                .map(cluster -> cluster.getString("name"))
                .toList();
    }

    @Override
    public void close() {
        clusters.values().forEach(Cluster::close);
    }
}
