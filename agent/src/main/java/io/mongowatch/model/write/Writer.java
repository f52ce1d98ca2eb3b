package io.mongowatch.model.write;

/**
 * What a feed says of the operation behind a write.
 *
 * @param login a digest of the user, which {@link KnownLogins} may be able to name; zero without a session
 */
public record Writer(Kind kind, long login) {
    /** A change stream tells only whether a write was part of a transaction. */
    public static final Writer UNKNOWN = new Writer(Kind.UNKNOWN, 0);

    public static final Writer STREAMED_TRANSACTION = new Writer(Kind.STREAMED_TRANSACTION, 0);

    public static final Writer SESSIONLESS = new Writer(Kind.SESSIONLESS, 0);

    /** The kinds of operation that the feeds tell apart. */
    public enum Kind {
        UNKNOWN,
        STREAMED_TRANSACTION,
        /** A retryable write. As an update or a delete, it changes one document. */
        RETRYABLE,
        TRANSACTION,
        /** A multi-document write, the TTL monitor, or a client that has turned retryable writes off. */
        SESSIONLESS
    }

    public boolean isFromOplog() {
        return kind != Kind.UNKNOWN && kind != Kind.STREAMED_TRANSACTION;
    }

    /** Whether the oplog shows that the operation changed no other document. */
    public boolean isSingle() {
        return kind == Kind.RETRYABLE;
    }

    public boolean isTransaction() {
        return kind == Kind.TRANSACTION || kind == Kind.STREAMED_TRANSACTION;
    }
}
