package io.mongowatch.model.write;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * What the servers' logs say of the operations that took documents from a collection. Of deletes they hold only the
 * slow ones.
 *
 * @param complete whether every shard's log was read, and reaches back to the time asked about
 * @param serverAheadMillis what to add to a time on the agent's clock for the time on the servers'
 */
public record Removals(Find probe, List<Removal> all, boolean complete, long serverAheadMillis) implements Answer {
    /** Asks for those since a time. */
    public record Find(@Override Namespace subject, long sinceMillis) implements Probe {}

    /** The ways in which documents go. */
    public enum Means {
        DELETE,
        EXPIRY,
        DROP,
        DROP_DATABASE
    }

    /**
     * One operation on one shard.
     *
     * @param appName empty if it is not known
     * @param documents zero for a drop
     */
    public record Removal(Means means, String appName, double documents) {}

    /** The documents taken by those operations of one kind that each took at least so many. */
    public double documents(Means means, double leastEach) {
        return all.stream()
                .filter(removal -> removal.means() == means && removal.documents() >= leastEach)
                .mapToDouble(Removal::documents)
                .sum();
    }

    public boolean has(Means means) {
        return all.stream().anyMatch(removal -> removal.means() == means);
    }

    /** The application behind the largest operation of one kind. */
    public Optional<String> appName(Means means) {
        return all.stream()
                .filter(removal -> removal.means() == means)
                .max(Comparator.comparingDouble(Removal::documents)
                        .thenComparing(removal -> !removal.appName().isEmpty()))
                .map(Removal::appName)
                .filter(name -> !name.isEmpty());
    }
}
