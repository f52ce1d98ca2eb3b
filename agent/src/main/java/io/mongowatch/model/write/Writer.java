package io.mongowatch.model.write;

/**
 * What the oplog says of the operation behind a write.
 *
 * @param login a digest of the user, which {@link KnownLogins} may be able to name; zero without a session
 */
public record Writer(Kind kind, long login) {
    /** All that a change stream tells. */
    public static final Writer UNKNOWN = new Writer(Kind.UNKNOWN, 0);

    public static final Writer SESSIONLESS = new Writer(Kind.SESSIONLESS, 0);

    /** The kinds of operation that the oplog tells apart. */
    public enum Kind {
        UNKNOWN,
        /** A retryable write. As an update or a delete, it changes one document. */
        RETRYABLE,
        TRANSACTION,
        /** A multi-document write, the TTL monitor, or a client that has turned retryable writes off. */
        SESSIONLESS
    }
}
