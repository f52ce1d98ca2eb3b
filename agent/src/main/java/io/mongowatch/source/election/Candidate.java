package io.mongowatch.source.election;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Role;
import io.mongowatch.parse.Reply;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonDocument;

/**
 * An agent as it describes itself in the comment of its cursors.
 *
 * @param id differs for each process
 * @param identity stays the same across a restart
 * @param sinceMillis when it began to watch
 * @param forced whether it watches whatever the others do
 */
public record Candidate(String cluster, String id, Identity identity, long sinceMillis, boolean forced) {
    private static final Comparator<Candidate> SENIORITY = Comparator.comparing((Candidate agent) -> !agent.forced())
            .thenComparingLong(Candidate::sinceMillis)
            .thenComparing(Candidate::id);

    /** The role that this agent should take, given the others whose cursors are in use. */
    public Role choose(boolean watching, List<Candidate> others) {
        return others.stream()
                .min(SENIORITY)
                .filter(senior -> !watching || SENIORITY.compare(senior, this) < 0)
                .map(senior -> new Role(false, senior.name(), senior.identity().url()))
                .orElse(new Role(true, name()));
    }

    public String name() {
        return identity.name();
    }

    public Candidate since(long millis) {
        return new Candidate(cluster, id, identity, millis, forced);
    }

    public BsonDocument comment() {
        return doc(
                "mongowatch",
                doc(
                        "cluster",
                        cluster,
                        "id",
                        id,
                        "name",
                        name(),
                        "state",
                        identity.stateId(),
                        "url",
                        identity.url(),
                        "since",
                        sinceMillis,
                        "forced",
                        forced));
    }

    /** Any client can write such a comment, so only a web address is taken as one. */
    static Candidate parse(Reply agent) {
        String url = agent.text("url");
        return new Candidate(
                agent.text("cluster"),
                agent.text("id"),
                new Identity(agent.text("name"), agent.text("state"), url.matches("https?://\\S+") ? url : ""),
                (long) agent.numberOr(0, "since"),
                agent.isTrue("forced"));
    }
}
