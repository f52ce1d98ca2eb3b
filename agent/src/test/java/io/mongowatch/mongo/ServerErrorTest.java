package io.mongowatch.mongo;

import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoExecutionTimeoutException;
import com.mongodb.MongoInternalException;
import com.mongodb.MongoTimeoutException;
import com.mongodb.ServerAddress;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ServerErrorTest {
    static Stream<Arguments> failures() {
        return Stream.of(
                arguments(
                        new MongoExecutionTimeoutException(50, "secret"),
                        50,
                        "the query ran out of time on the server (error 50)"),
                arguments(command(189), 189, "the server is no longer the primary (error 189)"),
                arguments(new CompletionException(command(4242)), 4242, "the server refused the command (error 4242)"),
                arguments(new MongoTimeoutException("secret"), ServerError.UNREACHABLE, "no server is reachable"),
                arguments(new MongoInternalException("secret"), 0, "the connection to the server failed"),
                arguments(
                        new IllegalStateException("secret"), 0, "an error inside the agent; the debug log says where"));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void aFailureBecomesPlainWordsAndKeepsTheServersCode(Throwable failure, int code, String reason) {
        ServerError error = ServerError.of(failure);
        assertThat(error.code()).isEqualTo(code);
        assertThat(error.reason()).isEqualTo(reason);
    }

    private static MongoCommandException command(int code) {
        return new MongoCommandException(
                doc("ok", 0, "code", code, "codeName", "SomeName", "errmsg", "secret"), new ServerAddress());
    }
}
