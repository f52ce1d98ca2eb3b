package io.mongowatch.model;

/**
 * What stays the same about an agent across a restart.
 *
 * @param name its host and port, which a new pod does not keep
 * @param stateId the id in its state directory, or empty if it has none
 * @param url where people reach its page, or empty
 */
public record Identity(String name, String stateId, String url) {
    /** The application name under which every agent connects. */
    public static final String APP_NAME = "mongowatch";

    public Identity(String name, String stateId) {
        this(name, stateId, "");
    }

    public boolean isSameAgentAs(Identity other) {
        return name.equals(other.name) || (!stateId.isEmpty() && stateId.equals(other.stateId));
    }
}
