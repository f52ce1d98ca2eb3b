package io.mongowatch.lab.cluster;

import static io.mongowatch.lab.cluster.Documents.doc;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.Document;

/** Creates users on a cluster with authentication. */
public final class Logins {
    /** It holds every character that is reserved in a URI. */
    public static final String PASSWORD = "c4nary p@ss:/?#[]%40&=+w0rd";

    private static final Pattern ROLE = Pattern.compile("runCommand\\((\\{\"createRole\".*?\n]})\\);", Pattern.DOTALL);

    private Logins() {}

    /** Creates exactly what {@code mongowatch grants} prints, and returns the agent's environment for it. */
    public static Map<String, String> leastPrivilege(Cluster cluster, String... flags) {
        ChildProcess grants = AgentProcess.command(
                Map.of(), Stream.concat(Stream.of("grants"), Stream.of(flags)).toArray(String[]::new));
        grants.exitCode();
        List<String> roles = ROLE.matcher(grants.output())
                .results()
                .map(role -> role.group(1))
                .toList();
        cluster.admin(Document.parse(roles.get(0)));
        cluster.shards().forEach(shard -> shard.admin(Document.parse(roles.get(1))));
        return create(cluster, "mongowatch", List.of("mongowatch"), List.of("mongowatchShard"));
    }

    /** Creates a user, and a shard-local one unless its roles are empty. */
    public static Map<String, String> create(Cluster cluster, String user, List<?> roles, List<?> shardRoles) {
        cluster.admin(doc("createUser", user, "pwd", PASSWORD, "roles", roles));
        Map<String, String> environment =
                new HashMap<>(Map.of("MONGODB_URI", cluster.uri(), "MONGODB_USER", user, "MONGODB_PASSWORD", PASSWORD));
        if (!shardRoles.isEmpty() && !cluster.shards().isEmpty()) {
            cluster.shards()
                    .forEach(shard ->
                            shard.admin(doc("createUser", user + "Shard", "pwd", PASSWORD, "roles", shardRoles)));
            environment.putAll(Map.of("MONGODB_SHARD_USER", user + "Shard", "MONGODB_SHARD_PASSWORD", PASSWORD));
        }
        return environment;
    }
}
