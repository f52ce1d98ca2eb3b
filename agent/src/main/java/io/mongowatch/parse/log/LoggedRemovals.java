package io.mongowatch.parse.log;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Removals.Means;
import io.mongowatch.model.write.Removals.Removal;
import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The deletes, expiries and drops that one log shows of a collection since a time. */
public record LoggedRemovals(ServerLog log, Namespace namespace, long sinceMillis) {
    private static final int EXPIRED = 5479200;
    private static final int DROP = 518070;
    private static final int DROP_WITH_DATABASE = 20338;

    /** Those whose own line names the application, and the expiries, which have none. */
    public List<Removal> attributed() {
        Stream<Removal> deletes = slow("ndeleted")
                .filter(attr -> attr.text("type").equals("remove")
                        && Namespace.parse(attr.text("ns")).equals(namespace))
                .map(attr -> new Removal(Means.DELETE, attr.text("appName"), attr.numberOr(0, "ndeleted")));
        Stream<Removal> expiries =
                about(EXPIRED).map(line -> new Removal(Means.EXPIRY, "", line.numberOr(0, "attr", "numDeleted")));
        Stream<Removal> drops = Stream.of("drop", "_shardsvrDropCollection", "dropDatabase", "_shardsvrDropDatabase")
                .flatMap(this::slowDrops);
        return Stream.of(deletes, expiries, drops).flatMap(each -> each).toList();
    }

    /** The connection that dropped the collection, or its database. Even a quick drop logs that. */
    public Optional<String> connectionOf(Means drop) {
        return about(drop == Means.DROP ? DROP : DROP_WITH_DATABASE)
                .map(line -> line.text("ctx"))
                .findFirst();
    }

    private Stream<Removal> slowDrops(String command) {
        boolean database = command.endsWith("Database");
        return slow(command)
                .filter(attr -> attr.has("command", command)
                        && !attr.has("errName")
                        && Namespace.parse(attr.text("ns")).database().equals(namespace.database())
                        && (database || attr.text("command", command).equals(namespace.collection())))
                .map(attr -> new Removal(database ? Means.DROP_DATABASE : Means.DROP, attr.text("appName"), 0));
    }

    private Stream<Reply> slow(String name) {
        return log.slowOperationsWith(name)
                .filter(line -> log.atMillis(line) >= sinceMillis)
                .map(line -> line.child("attr"));
    }

    private Stream<Reply> about(int id) {
        return log.withId(id)
                .filter(line -> log.atMillis(line) >= sinceMillis
                        && Namespace.parse(line.text("attr", "namespace")).equals(namespace));
    }
}
