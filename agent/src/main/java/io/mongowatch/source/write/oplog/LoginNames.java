package io.mongowatch.source.write.oplog;

import static io.mongowatch.mongo.Commands.doc;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Subject;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.write.KnownLogins;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.source.Privileges;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Names the logins in the oplog, which holds only a digest of each, from the sessions and connections of the agent's router. */
final class LoginNames {
    private static final long UNNAMED_MILLIS = 5000;
    private static final long USUAL_MILLIS = 300_000;
    private static final int MAX_LOGINS = 1000;

    private static final BsonDocument SESSION_USERS = BsonDocument.parse("{$group: {_id: '$user.name'}}");
    private static final List<BsonDocument> CONNECTED_USERS = Stream.of(
                    "{$currentOp: {allUsers: true, idleConnections: true, localOps: true}}",
                    "{$unwind: '$effectiveUsers'}",
                    "{$group: {_id: {user: {$concat: ['$effectiveUsers.user', '@', '$effectiveUsers.db']}, app: '$appName'}}}",
                    "{$limit: " + MAX_LOGINS + "}")
            .map(BsonDocument::parse)
            .toList();

    private final SourceContext context;

    /** Up to two applications for each user, which is enough to tell whether it has just one. */
    private final Map<String, Set<String>> applications = new BoundedMap<>(MAX_LOGINS);

    private final Set<Long> sought = Collections.newSetFromMap(new BoundedMap<>(MAX_LOGINS));
    private long readMillis;

    LoginNames(SourceContext context) {
        this.context = context;
    }

    /** Asks the router soon after a new login has written, and otherwise now and then. */
    void keepUp() {
        Privileges privileges = context.privileges;
        long since = context.now() - readMillis;
        if (privileges == null || privileges.unrestricted() || since < UNNAMED_MILLIS) {
            return;
        }
        boolean learned = context.inventory.last(TopShapes.class, Subject.CLUSTER).stream()
                        .flatMap(top -> top.uses().stream())
                        .filter(use -> note(use.user(), use.appName()))
                        .count()
                > 0;
        if (sought.addAll(context.inventory.writers().logins()) || since >= USUAL_MILLIS) {
            readMillis = context.now();
            read().onComplete(done -> publish());
        } else if (learned) {
            publish();
        }
    }

    private Future<?> read() {
        return Future.join(
                context.router()
                        .each(
                                "admin",
                                Commands.aggregate(1, CONNECTED_USERS.toArray(BsonDocument[]::new)),
                                row -> note(row.text("_id", "user"), row.text("_id", "app"))),
                context.router()
                        .each(
                                "admin",
                                Commands.aggregate(
                                        1,
                                        doc("$listLocalSessions", doc("allUsers", true)),
                                        SESSION_USERS,
                                        doc("$limit", MAX_LOGINS)),
                                row -> applications.computeIfAbsent(row.text("_id"), unused -> new HashSet<>())));
    }

    /** Returns whether it is news. */
    private boolean note(String user, String appName) {
        if (user.isEmpty() || appName.equals(Deployment.APP_NAME)) {
            return false;
        }
        Set<String> known = applications.computeIfAbsent(user, unused -> new HashSet<>());
        return known.size() < 2 && known.add(appName);
    }

    private void publish() {
        Map<Long, KnownLogins.Login> named = new HashMap<>();
        applications.forEach((user, known) -> {
            if (!user.isEmpty()) {
                named.put(
                        digest(user),
                        new KnownLogins.Login(
                                user, known.size() == 1 ? known.iterator().next() : ""));
            }
        });
        context.emit(new KnownLogins(named));
    }

    /** The start of the SHA-256 that a session's {@code uid} holds. */
    static long digest(String user) {
        try {
            return ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(user.getBytes(UTF_8)))
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .getLong();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
