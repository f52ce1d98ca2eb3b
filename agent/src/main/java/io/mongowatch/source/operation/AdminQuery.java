package io.mongowatch.source.operation;

import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Consumer;
import org.bson.BsonArray;
import org.bson.BsonDocument;

/** An aggregation on {@code admin}, which reports on the server and reads no user's documents. */
public final class AdminQuery {
    private final BsonDocument[] stages;

    /** The stages are Extended JSON, separated by commas. No user's value may be among them. */
    public AdminQuery(String stages) {
        this.stages = BsonArray.parse("[" + stages + "]").toArray(BsonDocument[]::new);
    }

    public BsonDocument command() {
        return Commands.aggregate(1, stages);
    }

    public Future<List<Reply>> list(Gateway server) {
        return server.list("admin", command());
    }

    public Future<Void> each(Gateway server, Consumer<Reply> action) {
        return server.each("admin", command(), action);
    }
}
