package io.mongowatch.mongo;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoSecurityException;
import com.mongodb.MongoSocketException;
import com.mongodb.MongoSocketReadTimeoutException;
import com.mongodb.MongoTimeoutException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** A failed command. Its message is safe to log: the server's own text may quote user data, so it is dropped. */
public final class ServerError extends RuntimeException {
    public static final int UNAUTHORIZED = 13;
    public static final int AUTHENTICATION_FAILED = 18;
    public static final int NAMESPACE_NOT_FOUND = 26;
    /** Not a server's code: no reply came. */
    public static final int UNREACHABLE = -1;

    private static final String TIMED_OUT = "no answer in time";
    private static final long serialVersionUID = 1;
    private final int code;

    public ServerError(int code, String message) {
        super(message, null, false, false);
        this.code = code;
    }

    public static ServerError of(Throwable failure) {
        if (failure instanceof ServerError known) {
            return known;
        }
        if (failure instanceof CompletionException && failure.getCause() != null) {
            return of(failure.getCause());
        }
        if (failure instanceof MongoSecurityException) {
            // A server that goes away during the login has not refused it.
            Throwable cause = failure.getCause();
            if (cause instanceof MongoSocketException || cause instanceof com.mongodb.MongoNodeIsRecoveringException) {
                return of(cause);
            }
            return new ServerError(AUTHENTICATION_FAILED, "authentication failed");
        }
        if (failure instanceof MongoCommandException refused) {
            return new ServerError(
                    refused.getErrorCode(),
                    "the server answered " + refused.getErrorCodeName() + " (" + refused.getErrorCode() + ")");
        }
        if (failure instanceof MongoSocketReadTimeoutException || failure instanceof TimeoutException) {
            return new ServerError(UNREACHABLE, TIMED_OUT);
        }
        if (failure instanceof MongoTimeoutException || failure instanceof MongoSocketException) {
            // The driver gives the reason for an unreachable server only inside its message.
            boolean tls = String.valueOf(failure.getMessage()).contains("javax.net.ssl");
            return new ServerError(
                    UNREACHABLE,
                    tls ? "the TLS handshake failed; check the CA and the host name" : "no server is reachable");
        }
        String place = Stream.of(failure.getStackTrace())
                .filter(frame -> frame.getClassName().startsWith("io.mongowatch"))
                .findFirst()
                .map(frame -> " at " + frame.getFileName() + ":" + frame.getLineNumber())
                .orElse("");
        return new ServerError(0, failure.getClass().getSimpleName() + place);
    }

    public int code() {
        return code;
    }

    public String reason() {
        return String.valueOf(getMessage());
    }

    public boolean isTimeout() {
        return reason().equals(TIMED_OUT);
    }

    public boolean isRefusal() {
        return code == UNAUTHORIZED || code == AUTHENTICATION_FAILED;
    }
}
