package io.mongowatch.parse;

/** A reply lacks a figure that every server gives. The message names only its path, and so is safe to show. */
public final class MissingField extends RuntimeException {
    private static final long serialVersionUID = 1;

    MissingField(String... path) {
        super("the server's reply lacks " + String.join(".", path), null, false, false);
    }
}
