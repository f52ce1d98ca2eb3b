package io.mongowatch.mongo;

import io.mongowatch.model.Clock;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.ReadCosts;
import io.vertx.core.Future;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** Charges each command to the reader that sends it. */
record MeteredConnection(Connection connection, ReadCosts costs, Clock clock) implements Connection {
    @Override
    public Future<Reply> send(String database, BsonDocument command) {
        return metered(command, () -> connection.send(database, command));
    }

    @Override
    public Future<Session> session() {
        return costs.carry(connection.session()).map(session -> new Session() {
            @Override
            public Future<Reply> send(String database, BsonDocument command) {
                return metered(command, () -> session.send(database, command));
            }

            @Override
            public void close() {
                session.close();
            }

            @Override
            public void abandon() {
                session.abandon();
            }
        });
    }

    private Future<Reply> metered(BsonDocument command, Supplier<Future<Reply>> send) {
        long started = clock.millis();
        boolean awaitsWrites = command.containsKey("getMore") && command.containsKey("maxTimeMS");
        return costs.carry(send.get())
                .andThen(done -> costs.charge(
                        awaitsWrites || done.failed() ? 0 : (clock.millis() - started) / 1000.0,
                        done.succeeded() && done.result().bson() instanceof RawBsonDocument raw
                                ? raw.getByteBuffer().remaining()
                                : 0));
    }

    @Override
    public Connection forBulk() {
        return new MeteredConnection(connection.forBulk(), costs, clock);
    }

    @Override
    public Future<Void> close() {
        return connection.close();
    }
}
