package io.mongowatch.model;

/**
 * What the agent has learnt about its way in.
 *
 * @param loginFailing whether the database answers, and the agent fails on its own side: by its login, or for lack of a
 *     library
 * @param atlas whether the cluster is on Atlas, which withholds some commands and figures from everybody
 */
public record Access(boolean loginFailing, boolean atlas) implements Fact {
    public static final Access PLAIN = new Access(false, false);

    /** Whether a reason for not seeing is one that the user can do nothing about. */
    public boolean excuses(Obstacle obstacle) {
        return atlas && obstacle == Obstacle.WITHHELD;
    }
}
