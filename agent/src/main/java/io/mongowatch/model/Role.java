package io.mongowatch.model;

/** Whether this agent does the cluster-wide work and, if not, who does.
 *
 * @param watcherUrl the page of another agent that watches, or empty
 */
public record Role(boolean watching, String watcher, String watcherUrl) {
    public static final Role UNDECIDED = new Role(false, "");

    /** A standby that may not watch, and sees no agent that does. */
    public static final Role NOBODY = new Role(false, "nobody");

    public Role(boolean watching, String watcher) {
        this(watching, watcher, "");
    }

    public String label() {
        return watching ? "watcher" : watcher.isEmpty() ? "undecided" : "standby";
    }
}
