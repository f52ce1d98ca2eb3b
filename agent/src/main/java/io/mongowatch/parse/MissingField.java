package io.mongowatch.parse;

/** A reply lacks something that the read needs. The message holds no user's value, and so is safe to show. */
public final class MissingField extends RuntimeException {
    private static final long serialVersionUID = 1;

    MissingField(String message) {
        super(message, null, false, false);
    }

    static MissingField at(String... path) {
        return new MissingField("the server's reply lacks " + String.join(".", path));
    }
}
