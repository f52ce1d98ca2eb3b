package io.mongowatch.mongo;

import com.mongodb.MongoException;
import com.mongodb.MongoSecurityException;
import com.mongodb.MongoSocketException;
import com.mongodb.MongoSocketReadTimeoutException;
import com.mongodb.MongoTimeoutException;
import io.mongowatch.config.ConfigException;
import io.mongowatch.model.Obstacle;
import io.mongowatch.parse.MissingField;
import io.mongowatch.schedule.BackgroundBudget;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A failed command. Its message is plain words that are safe to show: the server's own text may quote user data, so it
 * is dropped.
 */
public final class ServerError extends RuntimeException {
    public static final int UNAUTHORIZED = 13;
    public static final int AUTHENTICATION_FAILED = 18;
    public static final int NAMESPACE_NOT_FOUND = 26;
    public static final int ATLAS_REFUSAL = 8000;
    /** Not a server's code: the agent lacks a library. */
    public static final int MISSING_CLASS = -2;
    /** Not a server's code: no reply came. */
    public static final int UNREACHABLE = -1;

    private static final Logger LOG = LoggerFactory.getLogger(ServerError.class);
    private static final String TIMED_OUT = "no answer in time";
    private static final Set<Integer> CANNOT_CHECK_LOGIN = Set.of(6, 7, 50, 89, 133, 202, 262, 9001);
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
        if (failure instanceof MissingField || failure instanceof BackgroundBudget.Spent) {
            return new ServerError(0, String.valueOf(failure.getMessage()));
        }
        // A secret file is missing or damaged. The message names it, and holds none of its content.
        if (failure instanceof ConfigException) {
            return new ServerError(AUTHENTICATION_FAILED, String.valueOf(failure.getMessage()));
        }
        if (failure instanceof CompletionException && failure.getCause() != null) {
            return of(failure.getCause());
        }
        if (Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(10)
                .anyMatch(ServerError::lacksClass)) {
            return new ServerError(
                    MISSING_CLASS, "the agent lacks a library that the URI calls for; put its jars in lib/extra");
        }
        if (failure instanceof MongoSecurityException) {
            // A server that goes away during the login, or cannot reach the one that holds the users, has not refused
            // it.
            Throwable cause = failure.getCause();
            if (cause instanceof MongoSocketException
                    || cause instanceof com.mongodb.MongoNodeIsRecoveringException
                    || (cause instanceof MongoException answered && CANNOT_CHECK_LOGIN.contains(answered.getCode()))) {
                return of(cause);
            }
            return new ServerError(AUTHENTICATION_FAILED, "authentication failed");
        }
        // The driver has classes of its own for some of the server's errors, such as a time limit that ran out.
        if (failure instanceof MongoException answered && answered.getCode() > 0) {
            return answered(answered.getCode());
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
        if (failure instanceof MongoException) {
            LOG.debug("The driver failed with {}", describe(failure));
            return new ServerError(0, "the connection to the server failed");
        }
        LOG.debug("Unexpected {}", describe(failure));
        return new ServerError(0, "an error inside the agent; the debug log says where");
    }

    /** When it gives up on a server, the driver names the cause only in its message. */
    private static boolean lacksClass(Throwable failure) {
        return failure instanceof LinkageError
                || failure instanceof ClassNotFoundException
                || (failure instanceof MongoTimeoutException
                        && String.valueOf(failure.getMessage()).contains("java.lang.NoClassDefFoundError"));
    }

    static ServerError notConnected() {
        return new ServerError(UNREACHABLE, "not connected yet");
    }

    /** The error for a code that a server sent. */
    public static ServerError answered(int code) {
        String meaning = switch (code) {
            case 6, 7, 89, 9001 -> "the server cannot reach another member of the cluster";
            case UNAUTHORIZED -> "the login is not allowed to do this";
            case AUTHENTICATION_FAILED -> "authentication failed";
            case 24, 46 -> "the server could not get a lock in time";
            case NAMESPACE_NOT_FOUND -> "the collection does not exist";
            case 43, 175, 237, 11601 -> "the query was ended on the server";
            case 50, 202, 262 -> "the query ran out of time on the server";
            case 59, 115 -> "the server does not support this command";
            case 70 -> "the shard does not exist";
            case 91, 11600 -> "the server is shutting down";
            case 133 -> "a replica set has no reachable primary";
            case 136, 286 -> "the oplog no longer reaches back far enough";
            case 146, 292 -> "the query needs more memory than the server allows";
            case 189, 10107, 11602, 13435, 13436 -> "the server is no longer the primary";
            case ATLAS_REFUSAL -> "Atlas does not offer this";
            case 10334 -> "the result is larger than the server can send";
            default -> "the server refused the command";
        };
        return new ServerError(code, meaning + " (error " + code + ")");
    }

    /** The class and the place, without the message, which may quote user data. */
    private static String describe(Throwable failure) {
        return failure.getClass().getSimpleName()
                + Stream.of(failure.getStackTrace())
                        .filter(frame -> frame.getClassName().startsWith("io.mongowatch"))
                        .findFirst()
                        .map(frame -> " at " + frame.getFileName() + ":" + frame.getLineNumber())
                        .orElse("");
    }

    public int code() {
        return code;
    }

    public String reason() {
        return String.valueOf(getMessage());
    }

    public Obstacle obstacle() {
        return code == ATLAS_REFUSAL ? Obstacle.WITHHELD : Obstacle.FAULT;
    }

    public boolean isTimeout() {
        return reason().equals(TIMED_OUT);
    }

    public boolean isRefusal() {
        return code == UNAUTHORIZED || code == AUTHENTICATION_FAILED || code == ATLAS_REFUSAL;
    }

    /** Whether the fault is in the agent's own setup, and says nothing against the database. */
    public boolean isOwnFault() {
        return code == AUTHENTICATION_FAILED || code == MISSING_CLASS;
    }
}
