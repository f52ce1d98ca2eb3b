package io.mongowatch.source.member;

import io.mongowatch.parse.Reply;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;

/**
 * A replica set's status and configuration name its members as they know each other. With split horizons a client is given other names
 * by {@code hello}, and can reach only those.
 */
final class Horizon {
    private final Map<String, String> outerNames = new HashMap<>();

    /** The client's horizon is the one that holds a name which {@code hello} has given it. */
    Horizon(Reply config, List<String> seeds) {
        List<Reply> members = config.children("members");
        if (members.stream().anyMatch(member -> seeds.contains(member.text("host")))) {
            return;
        }
        members.stream()
                .map(member -> member.child("horizons"))
                .flatMap(names -> names.bson().keySet().stream().filter(horizon -> seeds.contains(names.text(horizon))))
                .findFirst()
                .ifPresent(horizon -> members.forEach(
                        member -> outerNames.put(member.text("host"), member.text("horizons", horizon))));
    }

    /** A status or a configuration, with its members under the client's names. */
    Reply translate(Reply reply) {
        if (outerNames.isEmpty()) {
            return reply;
        }
        BsonDocument copy = new BsonDocument();
        copy.putAll(reply.bson());
        return new Reply(copy.append(
                "members",
                new BsonArray(
                        reply.children("members").stream().map(this::renamed).toList())));
    }

    private BsonDocument renamed(Reply member) {
        BsonDocument copy = new BsonDocument();
        copy.putAll(member.bson());
        for (String field : List.of("name", "host")) {
            Optional.ofNullable(outerNames.get(member.text(field)))
                    .ifPresent(outer -> copy.put(field, new BsonString(outer)));
        }
        return copy;
    }
}
