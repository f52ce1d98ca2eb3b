package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.mongo.Connection;
import io.mongowatch.mongo.ReadOnly;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.jspecify.annotations.Nullable;

/**
 * A server that answers from a script. The newest rule that matches a command answers it. With no rule, the server is
 * unreachable.
 */
public final class FakeServer implements Connection {
    private final FakeTime time;
    private final Deque<Rule> rules = new ArrayDeque<>();
    private final List<BsonDocument> received = new ArrayList<>();

    FakeServer(FakeTime time) {
        this.time = time;
        on("killCursors").answer("{}");
    }

    /** How the server treats some commands. Until it is given an answer, it takes them and never replies. */
    public static final class Rule {
        private final List<String> words;
        private @Nullable Function<BsonDocument, BsonDocument> answer;
        private long delayMillis = 1;
        private boolean once;

        private Rule(List<String> words) {
            this.words = words;
        }

        /** Applies to the next matching command only. */
        public Rule once() {
            once = true;
            return this;
        }

        /** Holds the reply back. The reply is made when the command arrives. */
        public Rule after(Duration delay) {
            delayMillis = delay.toMillis();
            return this;
        }

        public void answer(String json) {
            answer(command -> BsonDocument.parse(json));
        }

        /** Makes the reply from the command. The function may throw a {@link ServerError}. */
        public void answer(Function<BsonDocument, BsonDocument> reply) {
            answer = reply;
        }

        /** Answers a query with these documents, in one batch. */
        public void rows(String... json) {
            rows(command -> Stream.of(json).map(BsonDocument::parse).toList());
        }

        public void rows(Function<BsonDocument, List<BsonDocument>> rows) {
            answer(command -> doc(
                    "cursor",
                    doc(
                            "id",
                            0L,
                            "ns",
                            command.getString("$db").getValue() + ".rows",
                            "firstBatch",
                            rows.apply(command))));
        }

        /** Fails with a server's code, or with {@link ServerError#UNREACHABLE}. */
        public void fail(int code) {
            answer(command -> {
                throw code == ServerError.UNREACHABLE ? unreachable() : ServerError.answered(code);
            });
        }
    }

    /** A rule for the commands whose JSON holds all of these words. The JSON names the database as {@code $db}. */
    public Rule on(String... words) {
        Rule rule = new Rule(List.of(words));
        rules.addFirst(rule);
        return rule;
    }

    /** The commands so far whose JSON holds all of these words, oldest first. */
    public List<BsonDocument> received(String... words) {
        return received.stream()
                .filter(command -> holds(command.toJson(), List.of(words)))
                .toList();
    }

    @Override
    public Future<Reply> send(String database, BsonDocument command) {
        ReadOnly.check(command);
        BsonDocument sent = command.clone().append("$db", new BsonString(database));
        received.add(sent);
        String json = sent.toJson();
        Rule rule = rules.stream()
                .filter(each -> holds(json, each.words))
                .findFirst()
                .orElse(null);
        Promise<Reply> reply = Promise.promise();
        if (rule == null) {
            time.after(1, () -> reply.fail(unreachable()));
            return reply.future();
        }
        if (rule.once) {
            rules.remove(rule);
        }
        if (rule.answer != null) {
            try {
                Reply made = new Reply(new RawBsonDocument(rule.answer.apply(sent), new BsonDocumentCodec()));
                time.after(rule.delayMillis, () -> reply.complete(made));
            } catch (ServerError error) {
                time.after(rule.delayMillis, () -> reply.fail(error));
            }
        }
        return reply.future();
    }

    @Override
    public Future<Session> session() {
        return Future.succeededFuture(new Session() {
            @Override
            public Future<Reply> send(String database, BsonDocument command) {
                return FakeServer.this.send(database, command);
            }

            @Override
            public void close() {}

            @Override
            public void abandon() {}
        });
    }

    @Override
    public Future<Void> close() {
        return Future.succeededFuture();
    }

    private static boolean holds(String json, List<String> words) {
        return words.stream().allMatch(json::contains);
    }

    private static ServerError unreachable() {
        return new ServerError(ServerError.UNREACHABLE, "no server is reachable");
    }

    @Override
    public Connection forBulk() {
        return this;
    }
}
