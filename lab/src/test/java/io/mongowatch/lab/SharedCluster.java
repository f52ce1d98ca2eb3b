package io.mongowatch.lab;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.Json;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/**
 * A cluster on which tests run side by side, and a login with the printed grants. Each test keeps to a database of its
 * own, and so do its agents, which also go by that name so that they take no part in each other's elections.
 */
record SharedCluster(Cluster cluster, Map<String, String> login) implements AutoCloseable {
    /** What else is turned off here would see the other tests' writes, or their agents' queries. */
    private static final String APART = """
            cluster: {name: %1$s, role: on}
            namespaces: {include: [%1$s]}
            stream: {look_back: 0}
            detectors: {scatter_gather: off, history_store_growth: off, slowdown: off, cursor_leak: off,
              retry_loop: off}
            """;

    static SharedCluster start(Layout layout) {
        Cluster cluster = layout.auth().start();
        return new SharedCluster(cluster, Logins.leastPrivilege(cluster, "--oplog"));
    }

    /** The flag that keeps an agent to one database. Further settings, in YAML, are laid over those. */
    static String keptTo(String database, String... settings) {
        JsonObject all = parse(APART.formatted(database));
        Stream.of(settings).forEach(more -> all.mergeIn(parse(more), true));
        return "--config.file=" + Scratch.file("settings.yml", all.encode());
    }

    private static JsonObject parse(String yaml) {
        return new JsonObject(Json.encode(new Load(LoadSettings.builder().build()).loadFromString(yaml)));
    }

    /** Starts an agent, and waits until it has read every source. */
    AgentProcess watch(String... arguments) {
        return new AgentProcess(login, arguments).awaitSight();
    }

    ChildProcess command(String... arguments) {
        return AgentProcess.command(login, arguments);
    }

    /** The login, with another address than the first router's or member's. */
    Map<String, String> loginAt(String uri) {
        Map<String, String> moved = new HashMap<>(login);
        moved.put("MONGODB_URI", uri);
        return moved;
    }

    @Override
    public void close() {
        cluster.close();
    }
}
