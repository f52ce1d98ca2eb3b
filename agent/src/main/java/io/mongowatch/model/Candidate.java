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
 * @param shares whether it has a fleet, whose clusters it splits with another such agent
 */
public record Candidate(
        String cluster, String id, Identity identity, long sinceMillis, boolean forced, boolean shares) {
    private static final Comparator<Candidate> SENIORITY = Comparator.comparing((Candidate agent) -> !agent.forced())
            .thenComparingLong(Candidate::sinceMillis)
            .thenComparing(Candidate::id);
    private static final Comparator<Candidate> BY_NAME =
            Comparator.comparing(Candidate::name).thenComparing(Candidate::id);

    /** The role that this agent should take, given the others whose cursors are in use. */
    public Role choose(boolean watching, List<Candidate> others) {
        return others.stream()
                .filter(other -> !watching || other.goesBefore(this))
                .min(SENIORITY)
                .map(senior -> new Role(false, senior.name(), senior.identity().url()))
                .orElse(new Role(true, name()));
    }

    /** Whether a standby should take the cluster over although others are watching it. */
    public boolean claims(List<Candidate> others) {
        return others.stream().allMatch(other -> shares && other.shares && goesBefore(other));
    }

    /** Two agents of a fleet agree by the cluster's name, which gives about half of the clusters to each. */
    private boolean goesBefore(Candidate other) {
        if (!shares || !other.shares) {
            return SENIORITY.compare(this, other) < 0;
        }
        return (BY_NAME.compare(this, other) < 0) == (cluster.hashCode() % 2 == 0);
    }

    public String name() {
        return identity.name();
    }

    public Candidate since(long millis) {
        return new Candidate(cluster, id, identity, millis, forced, shares);
    }
}
