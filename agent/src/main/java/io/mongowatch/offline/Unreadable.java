package io.mongowatch.offline;

/** No report can be made. The message says why, in words for the user. */
public final class Unreadable extends RuntimeException {
    private static final long serialVersionUID = 1;

    Unreadable(String message) {
        super(message);
    }
}
