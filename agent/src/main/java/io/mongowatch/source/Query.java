package io.mongowatch.source;

import io.mongowatch.model.Observation;
import io.mongowatch.model.Topology;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.Priority;
import java.util.List;
import org.bson.BsonDocument;

/** The whole of a simple reader: one command to the agent's own mongos or primary, its priority, and its parser. */
record Query(BsonDocument command, Priority priority, Parser parser) {
    /** Turns a reply into what it says. */
    interface Parser {
        List<? extends Observation> parse(long nowMillis, Topology topology, Reply reply);
    }
}
