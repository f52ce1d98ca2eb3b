package io.mongowatch.app;

import static java.util.stream.Collectors.joining;

import io.mongowatch.source.Grant;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.Sources;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The least that the agent needs, as a mongosh script made from the sources' declarations. */
final class Grants {
    private static final String LOGIN = """
            db.getSiblingDB("admin").runCommand({"createRole": "NAME", "roles": [], "privileges": [
            PRIVILEGES
            ]});
            db.getSiblingDB("admin").createUser({"user": "NAME", "pwd": passwordPrompt(), "roles": ["NAME"]});
            """;

    private Grants() {}

    static String script() {
        return """
                // 1. On mongos, or on the primary of a replica set. No action here allows a write.
                // Give this login in MONGODB_USER and MONGODB_PASSWORD.
                %s
                // 2. In a sharded cluster, also on the primary of each shard, because a login made on mongos is not valid there.
                // This one reads no documents. Give it in MONGODB_SHARD_USER and MONGODB_SHARD_PASSWORD.
                %s""".formatted(
                        login("mongowatch", Sources.ALL.stream()),
                        login("mongowatchShard", Sources.ALL.stream().filter(SourceSpec::isPerShard)));
    }

    private static String login(String name, Stream<SourceSpec> sources) {
        Map<Grant.Resource, Set<String>> actions = new EnumMap<>(Grant.Resource.class);
        sources.flatMap(source -> source.grants().stream())
                .forEach(grant -> actions.computeIfAbsent(grant.resource(), unused -> new TreeSet<>())
                        .addAll(grant.actions()));
        String privileges = actions.entrySet().stream()
                .map(entry -> "  {\"resource\": " + entry.getKey().json() + ", \"actions\": "
                        + entry.getValue().stream().collect(joining("\", \"", "[\"", "\"]")) + "}")
                .collect(joining(",\n"));
        return LOGIN.replace("NAME", name).replace("PRIVILEGES", privileges);
    }
}
