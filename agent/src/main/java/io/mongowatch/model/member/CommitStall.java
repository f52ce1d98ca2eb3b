package io.mongowatch.model.member;

import java.util.List;

/**
 * Writes that a primary has taken, and a majority has not.
 *
 * @param seconds for how long, at least, the oldest of them has gone without a majority
 * @param standing whether nothing at all was committed in that time
 * @param clients whether anybody is hurt by it
 * @param voters the voting members that lack that write
 */
public record CommitStall(double seconds, boolean standing, Clients clients, List<Voter> voters) {
    /** Whether clients wait for a majority, have given up waiting, or are held back by flow control. */
    public enum Clients {
        WAITING,
        NONE_SEEN,
        UNKNOWN
    }

    /** A voting member that lacks the write, and why. */
    public record Voter(String name, Hindrance hindrance) {}

    /** Declared from the one that is quickest to mend. */
    public enum Hindrance {
        LOCKED,
        DOWN,
        SILENT,
        STOPPED,
        BEHIND,
        DELAYED
    }
}
