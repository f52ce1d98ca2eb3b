package io.mongowatch.source;

import static java.util.stream.Collectors.joining;

import io.mongowatch.model.Input;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Source;
import io.mongowatch.model.Topology;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * A source's declaration: what it offers, where and how often it reads, and the grants that it needs. The schedule, the
 * status and the {@code grants} script follow from the list of these in {@link Sources}.
 */
public final class SourceSpec {
    private final String name;
    private final Set<Class<? extends Input>> offers;
    private final Map<Class<? extends Probe>, Answerer<Probe>> answerers;
    private final Set<Topology.Kind> topologies;
    private final List<Grant> needed;
    private final List<Grant> helpful;
    private final boolean local;
    private final boolean perShard;
    private final boolean eased;
    private final Duration interval;
    private final BiFunction<SourceSpec, SourceContext, RunningSource> starter;

    /** Turns a reply into what it says. */
    public interface Parser {
        List<? extends Observation> parse(long nowMillis, Topology topology, Reply reply);
    }

    /** Finds the answer to one kind of probe. */
    public interface Answerer<P extends Probe> {
        Future<? extends Observation> answer(SourceContext context, P probe);
    }

    private SourceSpec(Builder parts, boolean perShard, BiFunction<SourceSpec, SourceContext, RunningSource> starter) {
        name = parts.name;
        offers = Set.copyOf(parts.offers);
        answerers = Map.copyOf(parts.answerers);
        topologies = parts.topologies;
        needed = List.copyOf(parts.needed);
        helpful = List.copyOf(parts.helpful);
        local = parts.local;
        this.perShard = perShard;
        this.starter = starter;
        eased = parts.eased;
        interval = parts.interval;
    }

    /** The name shows in the status and as the {@code collector} label. */
    public static Builder named(String name) {
        return new Builder(name);
    }

    public String name() {
        return name;
    }

    /** What the engine needs to know of it. */
    public Source source() {
        return new Source(name, offers, local);
    }

    /** Whether it connects to each shard's members, which takes a shard-local login. */
    public boolean isPerShard() {
        return perShard;
    }

    public List<Grant> grants() {
        return Stream.concat(needed.stream(), helpful.stream()).toList();
    }

    /** The reason shown when the server refuses this source. */
    public String missingGrant() {
        return "missing grant: " + needed.stream().map(Grant::words).collect(joining(", and "))
                + (perShard ? ", for a shard-local user on a sharded cluster (MONGODB_SHARD_USER)" : "");
    }

    /** Why a read failed, in words that are safe to show. A shard refuses the cluster's login as a wrong password. */
    public String reason(Throwable failure) {
        ServerError error = ServerError.of(failure);
        return error.code() == ServerError.UNAUTHORIZED
                        || (perShard && error.code() == ServerError.AUTHENTICATION_FAILED)
                ? missingGrant()
                : error.reason();
    }

    Duration interval() {
        return interval;
    }

    boolean isEasedWhenQuiet() {
        return eased;
    }

    /** Why it does not apply to a kind of deployment, if it does not. */
    Optional<String> whyNotFor(Topology.Kind kind) {
        String why = topologies.contains(Topology.Kind.REPLICA_SET)
                ? "a standalone server has no oplog"
                : "not a sharded cluster";
        return topologies.contains(kind) ? Optional.empty() : Optional.of(why);
    }

    public RunningSource start(SourceContext context) {
        return starter.apply(this, context);
    }

    Optional<Answerer<Probe>> answerer(Probe probe) {
        return Optional.ofNullable(answerers.get(probe.getClass()));
    }

    /** Collects the parts of a declaration. The last call says how the source reads. */
    public static final class Builder {
        private final String name;
        private final Set<Class<? extends Input>> offers = new HashSet<>();
        private final Map<Class<? extends Probe>, Answerer<Probe>> answerers = new HashMap<>();
        private final List<Grant> needed = new ArrayList<>();
        private final List<Grant> helpful = new ArrayList<>();
        private Set<Topology.Kind> topologies = EnumSet.allOf(Topology.Kind.class);
        private boolean local;
        private boolean eased;
        private Duration interval = Duration.ZERO;

        private Builder(String name) {
            this.name = name;
        }

        /** A kind of observation that it emits. */
        public Builder offers(Class<? extends Observation> kind) {
            offers.add(kind);
            return this;
        }

        /** A kind of probe that it answers, and the kind of the answer. */
        public <P extends Probe> Builder answers(
                Class<P> kind, Class<? extends Observation> answer, Answerer<P> answerer) {
            offers.add(kind);
            answerers.put(kind, (context, probe) -> answerer.answer(context, kind.cast(probe)));
            return offers(answer);
        }

        /** A kind of probe that it answers, and the kind of the answer. */
        public Builder answers(Class<? extends Probe> kind, Class<? extends Observation> answer) {
            offers.add(kind);
            return offers(answer);
        }

        /** Actions without which it is blind. */
        public Builder needs(Grant.Resource resource, String... actions) {
            needed.add(new Grant(resource, List.of(actions)));
            return this;
        }

        /** Actions without which it sees less. */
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
        public SourceSpec polled(Duration every) {
            interval = every;
            return continuous();
        }

        /** A poll of one command to the agent's own mongos or primary, which needs no class and no wiring. */
        public SourceSpec asks(Duration every, Priority priority, BsonDocument command, Parser parser) {
            return polled(
                    every,
                    context -> () -> context.servers
                            .router(priority)
                            .admin(command)
                            .map(reply -> {
                                parser.parse(context.now(), context.engine.topology(), reply)
                                        .forEach(context::emit);
                                return "";
                            }));
        }

        /** One poll for each shard and for the config servers, straight to their members. */
        public SourceSpec polledOnEachShard(Duration every) {
            interval = every;
            return new SourceSpec(this, true, (spec, context) -> Future::succeededFuture);
        }

        /** A source that keeps its own time and reports its own health, as a stream does. */
        public SourceSpec continuous() {
            return new SourceSpec(this, false, (spec, context) -> Future::succeededFuture);
        }

        /** One poll, through the agent's own mongos or primary. */
        public SourceSpec polled(Duration interval, Function<SourceContext, Poll> poll) {
            return new SourceSpec(
                    this,
                    false,
                    (spec, context) -> new PollSchedule(context, spec, "", interval, eased, poll.apply(context)));
        }

        /** One poll for each shard and for the config servers, straight to their members. */
        public SourceSpec polledOnEachShard(Duration interval, BiFunction<SourceContext, ReplicaSet, Poll> poll) {
            return new SourceSpec(
                    this,
                    true,
                    (spec, context) -> new ShardPolls(
                            context,
                            set -> new PollSchedule(
                                    context,
                                    spec,
                                    set.shard,
                                    interval,
                                    eased,
                                    set.screened(poll.apply(context, set)))));
        }

        /** A source that keeps its own time and reports its own health, as a stream does. */
        public SourceSpec runBy(Function<SourceContext, RunningSource> reader) {
            return new SourceSpec(this, false, (spec, context) -> reader.apply(context));
        }
    }
}
