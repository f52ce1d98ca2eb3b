package io.mongowatch.app;

import static java.util.stream.Collectors.joining;

import io.mongowatch.source.Grant;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.Sources;
import io.mongowatch.source.collection.Survey;
import io.mongowatch.source.write.oplog.OplogFeed;
import java.util.EnumMap;
import java.util.List;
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

    static String script(boolean oplog) {
        return """
                // 1. On mongos, or on the primary of a replica set. No action here allows a write.
                // Give this login in MONGODB_USER and MONGODB_PASSWORD.
                %s
                // 2. In a sharded cluster, also on the primary of each shard, \
                because a login made on mongos is not valid there.
                // %s Give it in MONGODB_SHARD_USER and MONGODB_SHARD_PASSWORD.
                %s""".formatted(
                login(
                        "mongowatch",
                        Sources.ALL.stream(),
                        oplog ? List.of(OplogFeed.MEMBER_GRANT, OplogFeed.CLUSTER_GRANT) : List.of()),
                oplog
                        ? "This one reads the oplog, which holds every value that is written."
                        : "This one reads no documents.",
                login(
                        "mongowatchShard",
                        Sources.ALL.stream().filter(SourceSpec::isPerShard),
                        oplog ? List.of(Survey.MEMBER_GRANT, OplogFeed.MEMBER_GRANT) : List.of(Survey.MEMBER_GRANT)));
    }

    static String forAtlas(boolean oplog) {
        return """
    # Atlas makes users itself. Run this with the Atlas CLI, which asks for a password, \
    or give the same roles under Database Access.
    atlas dbusers create --username mongowatch --role clusterMonitor,readAnyDatabase%s
    # Give this login in MONGODB_USER and MONGODB_PASSWORD. No second login is needed.
    # For MONGODB_URI take the mongodb+srv string under Connect, Drivers. For a sharded cluster behind an AWS private
    # endpoint, take the Legacy SRV Connection: the usual string is load-balanced there, which the agent cannot use.
    """.formatted(oplog ? ",read@local" : "");
    }

    private static String login(String name, Stream<SourceSpec> sources, List<Grant> further) {
        Map<Grant.Resource, Set<String>> actions = new EnumMap<>(Grant.Resource.class);
        Stream.concat(sources.flatMap(source -> source.grants().stream()), further.stream())
                .forEach(grant -> actions.computeIfAbsent(grant.resource(), unused -> new TreeSet<>())
                        .addAll(grant.actions()));
        String privileges = actions.entrySet().stream()
                .map(entry -> "  {\"resource\": " + entry.getKey().json() + ", \"actions\": "
                        + entry.getValue().stream().collect(joining("\", \"", "[\"", "\"]")) + "}")
                .collect(joining(",\n"));
        return LOGIN.replace("NAME", name).replace("PRIVILEGES", privileges);
    }
}
