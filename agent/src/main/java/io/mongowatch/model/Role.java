package io.mongowatch.model;

/** Whether this agent does the cluster-wide work and, if not, who does. */
public record Role(boolean watching, String watcher) {
    public static final Role UNDECIDED = new Role(false, "");

    /** A standby that may not watch, and sees no agent that does. */
    public static final Role NOBODY = new Role(false, "nobody");

    public String label() {
        return watching ? "watcher" : watcher.isEmpty() ? "undecided" : "standby";
    }
}
