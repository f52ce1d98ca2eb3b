package io.mongowatch.model;

/** The kind of reason for which something is out of sight. Decisions rest on this, never on the reason's words. */
public enum Obstacle {
    /** Somebody can mend it. */
    FAULT,
    /** Atlas refused the command, or the server left a figure out of its reply. On Atlas nobody can mend that. */
    WITHHELD
}
