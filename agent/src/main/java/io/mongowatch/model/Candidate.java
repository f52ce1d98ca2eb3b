package io.mongowatch.model;

import java.util.Comparator;
import java.util.List;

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
}
