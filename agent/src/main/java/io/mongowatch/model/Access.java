package io.mongowatch.model;

/**
 * What the agent has learnt about its way in.
 *
 * @param loginFailing whether the database answers, and the agent fails on its own side: by its login, or for lack of a library
 * @param atlas whether the cluster is on Atlas, which withholds some commands and figures from everybody
 */
public record Access(boolean loginFailing, boolean atlas) implements Fact {
    /** Reasons reach the engine as text, put together by several layers. These words in one mark it as a limit of the service. */
    public static final String WITHHELD = "Atlas does not offer this";

    public static final Access PLAIN = new Access(false, false);

    /** Whether a reason for not seeing is one that the user can do nothing about. */
    public boolean excuses(String reason) {
        return atlas && (reason.contains(WITHHELD) || reason.contains("does not report"));
    }
}
