package io.mongowatch.source;

import static java.util.stream.Collectors.joining;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Input;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Source;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Topology;
import io.mongowatch.mongo.ServerError;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A source's declaration: what it offers, where and how often it reads, and the grants that it needs. The schedule, the
 * status and the {@code grants} script follow from the list of these in {@link Sources}.
 *
 * @param needed the grants without which it is blind
 * @param helpful those without which it sees less
 * @param isPerShard whether it connects to each shard's members, which takes a shard-local login
 * @param query its reader, if that is only one command
 */
public record SourceSpec(
        Source source,
        Set<Topology.Kind> topologies,
        List<Grant> needed,
        List<Grant> helpful,
        boolean isPerShard,
        boolean isEasedWhenQuiet,
        Duration interval,
        Optional<Query> query) {
    /** The name shows in the status and as the {@code collector} label. */
    public static Builder named(String name) {
        return new Builder(name);
    }

    public String name() {
        return source.name();
    }

    public List<Grant> grants() {
        return Stream.concat(needed.stream(), helpful.stream()).toList();
    }

    /** The reason shown when the server refuses this source. */
    public String missingGrant() {
        return "missing grant: " + needed.stream().map(Grant::words).collect(joining(", and "))
                + (isPerShard ? ", for a shard-local user on a sharded cluster (MONGODB_SHARD_USER)" : "");
    }

    /** Why a read failed, in words that are safe to show. A shard refuses the cluster's login as a wrong password. */
    public String reason(Throwable failure) {
        ServerError error = ServerError.of(failure);
        return error.code() == ServerError.UNAUTHORIZED
                        || (isPerShard && error.code() == ServerError.AUTHENTICATION_FAILED)
                ? missingGrant()
                : error.reason();
    }

    /** What stands in place of a fact that it could not read. */
    public ReadFailure failure(Class<? extends Fact> kind, Subject subject, Throwable cause) {
        return new ReadFailure(
                kind, subject, reason(cause), ServerError.of(cause).obstacle());
    }

    /** Why it does not apply to a kind of deployment, if it does not. */
    Optional<String> whyNotFor(Topology.Kind kind) {
        String why = topologies.contains(Topology.Kind.REPLICA_SET)
                ? "a standalone server has no oplog"
                : "not a sharded cluster";
        return topologies.contains(kind) ? Optional.empty() : Optional.of(why);
    }

    /** Collects the parts of a declaration. The last call says how the source reads. */
    public static final class Builder {
        private final String name;
        private final Set<Class<? extends Input>> offers = new HashSet<>();
        private final List<Grant> needed = new ArrayList<>();
        private final List<Grant> helpful = new ArrayList<>();
        private Set<Topology.Kind> topologies = EnumSet.allOf(Topology.Kind.class);
        private boolean local;
        private boolean eased;

        private Builder(String name) {
            this.name = name;
        }

        /** A kind of observation that it emits. */
        public Builder offers(Class<? extends Observation> kind) {
            offers.add(kind);
            return this;
        }

        /** A kind of probe that it answers, and the kind of the answer. */
        public Builder answers(Class<? extends Probe> kind, Class<? extends Observation> answer) {
            offers.add(kind);
            return offers(answer);
        }

        public Builder needs(Grant.Resource resource, String... actions) {
            needed.add(new Grant(resource, List.of(actions)));
            return this;
        }

        public Builder uses(Grant.Resource resource, String... actions) {
            helpful.add(new Grant(resource, List.of(actions)));
            return this;
        }

        public Builder onlyWhenSharded() {
            topologies = EnumSet.of(Topology.Kind.SHARDED);
            return this;
        }

        public Builder onlyWithAnOplog() {
            topologies = EnumSet.of(Topology.Kind.SHARDED, Topology.Kind.REPLICA_SET);
            return this;
        }

        /** Standbys read it too. */
        public Builder onEveryAgent() {
            local = true;
            return this;
        }

        /** Lets its poll run a third as often while nothing is written. That suits what mostly changes with writes. */
        public Builder easedWhenQuiet() {
            eased = true;
            return this;
        }

        /** One poll, through the agent's own mongos or primary. */
        public SourceSpec polled(Duration interval) {
            return build(false, interval, Optional.empty());
        }

        /** A poll of one command, which needs no class and no wiring. */
        SourceSpec polled(Duration interval, Query query) {
            return build(false, interval, Optional.of(query));
        }

        /** One poll for each shard and for the config servers, straight to their members. */
        public SourceSpec polledOnEachShard(Duration interval) {
            return build(true, interval, Optional.empty());
        }

        /** A source that keeps its own time and reports its own health, as a stream does. */
        public SourceSpec continuous() {
            return polled(Duration.ZERO);
        }

        private SourceSpec build(boolean perShard, Duration interval, Optional<Query> query) {
            Source source = new Source(name, Set.copyOf(offers), local);
            return new SourceSpec(
                    source, topologies, List.copyOf(needed), List.copyOf(helpful), perShard, eased, interval, query);
        }
    }
}
