package io.mongowatch.parse.cluster;

import io.mongowatch.model.Candidate;
import io.mongowatch.model.Identity;
import io.mongowatch.parse.Reply;

/**
 * An agent whose cursors were found on a server.
 *
 * @param idleMillis since it last used one of them; infinite if the server does not say
 */
public record Sighting(Candidate agent, double idleMillis) {
    /** Any client can write a cursor's comment, so only a web address is taken as one. */
    public static Sighting parse(Reply row) {
        Reply agent = row.child("_id");
        String url = agent.text("url");
        return new Sighting(
                new Candidate(
                        agent.text("cluster"),
                        agent.text("id"),
                        new Identity(agent.text("name"), agent.text("state"), url.matches("https?://\\S+") ? url : ""),
                        (long) agent.numberOr(0, "since"),
                        agent.isTrue("forced"),
                        agent.isTrue("shares")),
                row.numberOr(Double.POSITIVE_INFINITY, "idleMillis"));
    }
}
