package io.mongowatch.mongo;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.parse.Reply;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CursorTest {
    /** Opens a cursor of one id, and gives one reply, or none, to the command that kills it. */
    private record Server(long id, String killed, List<String> sessionEnds) implements Connection {
        private static Future<Reply> reply(String json) {
            return Future.succeededFuture(new Reply(BsonDocument.parse(json)));
        }

        @Override
        public Future<Reply> send(String database, BsonDocument command) {
            return killed == null
                    ? Future.failedFuture(new ServerError(ServerError.UNREACHABLE, "gone"))
                    : reply(killed);
        }

        @Override
        public Future<Session> session() {
            return Future.succeededFuture(new Session() {
                @Override
                public Future<Reply> send(String database, BsonDocument command) {
                    return reply("{cursor: {ns: 'shop.orders', id: NumberLong(" + id + ")}}");
                }

                @Override
                public void close() {
                    sessionEnds.add("freed");
                }

                @Override
                public void abandon() {
                    sessionEnds.add("abandoned");
                }
            });
        }

        @Override
        public Connection forBulk() {
            return this;
        }

        @Override
        public Future<Void> close() {
            return Future.succeededFuture();
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "0 | | freed",
                "7 | {cursorsKilled: [7]} | freed",
                "7 | {cursorsKilled: [], cursorsNotFound: [7]} | abandoned",
                "7 | | abandoned"
            })
    void aSessionIsUsedAgainOnlyIfItsCursorIsKnownToBeGone(long id, String killed, String end) {
        Server server = new Server(id, killed, new ArrayList<>());
        Cursor cursor = new Cursor(server, "shop");
        cursor.open(BsonDocument.parse("{find: 'orders'}"));
        assertThat(cursor.close().succeeded()).isTrue();
        cursor.close();
        assertThat(server.sessionEnds()).containsExactly(end);
    }
}
