package io.mongowatch.mongo;

import io.mongowatch.parse.Reply;
import java.util.Set;
import org.bson.BsonDocument;

/** The fixed list of what may be sent to a server. */
public final class ReadOnly {
    private static final Set<String> COMMANDS = Set.of(
            "aggregate",
            "balancerStatus",
            "buildInfo",
            "connPoolStats",
            "connectionStatus",
            "dbStats",
            "find",
            "getDiagnosticData",
            "getLog",
            "getMore",
            "hello",
            "hostInfo",
            "killCursors",
            "listCollections",
            "listDatabases",
            "listIndexes",
            "listShards",
            "replSetGetConfig",
            "replSetGetStatus",
            "serverStatus",
            "top");

    private ReadOnly() {}

    public static void check(BsonDocument command) {
        boolean writingStage = new Reply(command)
                .children("pipeline").stream().anyMatch(stage -> stage.has("$out") || stage.has("$merge"));
        if (writingStage || !COMMANDS.contains(command.getFirstKey())) {
            throw new IllegalArgumentException(command.getFirstKey() + " is not an allowed read command");
        }
    }
}
