package io.mongowatch.config;

/** A mistake in the user's settings. The message is one complete line and holds no secret. */
public final class ConfigException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public ConfigException(String message) {
        super(message);
    }
}
