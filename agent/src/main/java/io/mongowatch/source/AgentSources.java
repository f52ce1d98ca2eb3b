package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Candidate;
import io.mongowatch.model.Identity;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Role;
import io.mongowatch.model.Topology;
import io.mongowatch.model.write.Gap;
import io.mongowatch.schedule.Timers;
import io.mongowatch.source.write.Feeds;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Runs the sources that every agent needs, settles the agent's role, and starts and stops the watcher's work with it.
 */
public final class AgentSources {
    private static final long ELECTION_MILLIS = 5000;
    private static final long STARTING_MILLIS = 200;
    private static final long SETTLED_MILLIS = 1000;

    /** An agent that keeps crashing must not keep taking its half of a fleet from one that works. */
    private static final long PROVEN_MILLIS = 30_000;

    private final EngineLink engine;
    private final Participation participation;
    private final Consumer<Role> onRole;
    private final Sources sources;
    private final RivalSearch rivals;
    private final RunningSource topologies;
    private Timers.Timer timer;
    private Candidate self;
    private Role role = Role.UNDECIDED;
    private List<RunningSource> watch = List.of();
    private long roleMillis;
    private long nextElectionMillis;
    private Topology.Kind kind = Topology.Kind.UNKNOWN;
    private List<RunningSource> local = List.of();
    private BooleanSupplier holdsOn = () -> false;
    private boolean stopped;

    /** How an agent takes part in choosing the watcher. A guest watches without being seen by the others. */
    public enum Participation {
        AUTO,
        /** As {@link #AUTO}, for a cluster of a fleet. */
        SHARE,
        ON,
        OFF,
        GUEST
    }

    public AgentSources(
            Sources sources, String cluster, Identity identity, Participation participation, Consumer<Role> onRole) {
        this.sources = sources;
        engine = sources.engine;
        this.participation = participation;
        this.onRole = onRole;
        self = new Candidate(
                cluster,
                sources.agentId,
                identity,
                0,
                participation == Participation.ON,
                participation == Participation.SHARE);
        rivals = new RivalSearch(engine, sources.servers().mongo);
        topologies = sources.runner().start(TopologyPoll.SPEC);
        timer = sources.scheduler.after(STARTING_MILLIS, this::tick);
    }

    /** While this holds, it goes on watching beside the other agent of its fleet that has claimed the cluster. */
    public void holdOnWhile(BooleanSupplier condition) {
        holdsOn = condition;
    }

    public void ask(Probe probe) {
        sources.runner().ask(probe);
    }

    /** Stops reading and closes the server's cursors. */
    public Future<Void> stop() {
        stopped = true;
        timer.cancel();
        topologies.stop();
        local.forEach(RunningSource::stop);
        return endWatch();
    }

    private void tick() {
        boolean starting = role.equals(Role.UNDECIDED)
                || nextElectionMillis - engine.now() < SETTLED_MILLIS
                || (role.watching() && sources.servers().privileges().isEmpty());
        timer = sources.scheduler.after(starting ? STARTING_MILLIS : SETTLED_MILLIS, this::tick);
        Topology topology = engine.topology();
        if (topology.kind() == Topology.Kind.UNKNOWN) {
            return;
        }
        if (topology.kind() != kind) {
            adapt(topology);
        }
        if (engine.now() >= nextElectionMillis) {
            elect();
        }
        if (role.watching()) {
            sources.servers().followTopology();
            // Only the feed reads as it reconciles. A poll names itself in each round.
            sources.scheduler.costs().run(Feeds.SPEC.name(), () -> watch.forEach(RunningSource::reconcile));
        }
    }

    /** The same address can come back as something else, such as a standalone server turned into a replica set. */
    private void adapt(Topology topology) {
        kind = topology.kind();
        local.forEach(RunningSource::stop);
        local = start(spec -> spec.source().local() && !spec.equals(TopologyPoll.SPEC));
        if (role.watching()) {
            restart(false);
        }
    }

    private void elect() {
        nextElectionMillis = Long.MAX_VALUE;
        if (participation == Participation.ON || participation == Participation.GUEST) {
            assume(new Role(true, self.name()));
            return;
        }
        long asked = engine.now();
        sources.scheduler.costs().as("election", () -> rivals.find(self)).onComplete(found -> {
            nextElectionMillis = Math.max(asked + ELECTION_MILLIS, engine.now() + SETTLED_MILLIS);
            // An open question changes nothing, except that an agent with no role would rather duplicate than be blind.
            Role chosen = found.succeeded()
                    ? choose(found.result())
                    : role.equals(Role.UNDECIDED) ? new Role(true, self.name()) : role;
            assume(participation == Participation.OFF && chosen.watching() ? Role.NOBODY : chosen);
        });
    }

    private Role choose(List<Candidate> others) {
        if (role.watching() && self.shares() && holdsOn.getAsBoolean()) {
            return role;
        }
        boolean proven = !role.equals(Role.UNDECIDED) && engine.now() - roleMillis >= PROVEN_MILLIS;
        return self.choose(role.watching() || (proven && self.claims(others)), others);
    }

    private void assume(Role chosen) {
        if (stopped || chosen.equals(role)) {
            return;
        }
        boolean takeover = !role.equals(Role.UNDECIDED);
        role = chosen;
        roleMillis = engine.now();
        restart(takeover);
    }

    /** Ends the watch, if there is one, and starts the work of the present role afresh. */
    private void restart(boolean takeover) {
        endWatch();
        onRole.accept(role);
        if (!role.watching()) {
            sources.bookmarks.streams().clear();
            sources.bookmarks.sweeps().clear();
            return;
        }
        self = self.since(sources.servers().clocks().serverNow(ServerClocks.ROUTER));
        if (takeover) {
            engine.emit(new Gap("", Gap.Reason.TAKEOVER));
        }
        sources.signCursors(
                participation == Participation.GUEST ? doc("mongowatchCheck", true) : RivalSearch.comment(self));
        watch = start(spec -> !spec.source().local());
    }

    private List<RunningSource> start(Predicate<SourceSpec> wanted) {
        return Sources.ALL.stream().filter(wanted).map(sources.runner()::start).toList();
    }

    private Future<Void> endWatch() {
        List<RunningSource> ended = watch;
        watch = List.of();
        sources.servers().forgetReplicaSets();
        return Future.join(ended.stream().map(RunningSource::stop).toList()).mapEmpty();
    }
}
