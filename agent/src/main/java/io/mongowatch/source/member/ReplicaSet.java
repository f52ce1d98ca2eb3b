package io.mongowatch.source.member;

import static java.util.Objects.requireNonNullElse;

import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.Roster;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.cluster.TopologyParser;
import io.mongowatch.parse.member.MemberParser;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Poll;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One shard's data-bearing members, as far as they are known. Arbiters are never among them: they hold no logins. */
public final class ReplicaSet {
    private static final long RETRY_MILLIS = 15_000;

    public final String shard;
    private final EngineLink engine;
    private final Deployment mongo;
    private final boolean shardLocal;
    private List<String> seeds = List.of();
    private List<String> configured = List.of();
    private List<String> arbiters = List.of();
    private @Nullable Future<?> screening;
    private long screenedMillis;
    private final Map<String, MemberParser.OplogExtent> extents = new HashMap<>();
    private String primary = "";
    private @Nullable List<Secondary> secondaries;
    private OptionalLong unansweredMillis = OptionalLong.empty();

    /** A secondary that is up, and is not meant to lag. */
    public record Secondary(String host, double lagSeconds, Map<String, String> tags) {}

    public ReplicaSet(EngineLink engine, Deployment mongo, String shard) {
        this.engine = engine;
        this.mongo = mongo;
        this.shard = shard;
        this.shardLocal = engine.inventory().topology().isSharded() && !shard.equals(Inventory.CONFIG_SERVERS);
    }

    public void seed(List<String> hosts) {
        if (!Set.copyOf(hosts).equals(Set.copyOf(seeds))) {
            configured = List.of();
            screening = null;
        }
        seeds = hosts;
    }

    /** Runs a poll once it is known which of the seeds are arbiters, since a shard's host list names those too. */
    public Poll screened(Poll poll) {
        return () -> {
            Future<?> known = screening;
            if (known == null || (known.failed() && engine.now() - screenedMillis > RETRY_MILLIS)) {
                screenedMillis = engine.now();
                known = seeds.size() < 2
                        ? Future.succeededFuture()
                        : Future.any(seeds.stream()
                                .map(host ->
                                        mongo.hello(host).onSuccess(hello -> arbiters = TopologyParser.arbiters(hello)))
                                .toList());
            }
            screening = known;
            return known.compose(done -> poll.read());
        };
    }

    List<String> seeds() {
        return seeds;
    }

    void configure(List<String> hosts) {
        configured = hosts;
        announce();
    }

    /** Tells the engine which members there are. */
    void announce() {
        if (!seeds.isEmpty()) {
            engine.emit(new Roster(
                    new ShardId(shard),
                    hosts().stream().map(host -> new MemberId(shard, host)).collect(Collectors.toSet()),
                    !configured.isEmpty()));
        }
    }

    void primary(String host) {
        primary = host;
    }

    void oplogExtent(String host, MemberParser.OplogExtent extent) {
        extents.keySet().retainAll(hosts());
        extents.put(host, extent);
    }

    public Collection<MemberParser.OplogExtent> oplogExtents() {
        return extents.values();
    }

    public void secondaries(List<Secondary> found) {
        secondaries = found;
    }

    /** Whether the members' states have been read. */
    public boolean isSurveyed() {
        return secondaries != null;
    }

    /** The secondaries that the URI's read preference allows. */
    public List<Secondary> secondaries() {
        return mongo.memberPreference().allowed(requireNonNullElse(secondaries, List.of()), Secondary::tags);
    }

    /** Notes how a read that was sent to the primary at this time ended. */
    void primaryAnswered(boolean answered, long sentMillis) {
        unansweredMillis = answered ? OptionalLong.empty() : OptionalLong.of(unansweredMillis.orElse(sentMillis));
    }

    /** When the agent sent the first read that its primary left unanswered, if no primary has answered since. */
    OptionalLong unansweredMillis() {
        return unansweredMillis;
    }

    /** The last known primary comes first. A standalone server has the one empty address. */
    public List<String> hosts() {
        List<String> hosts = configured.isEmpty()
                ? seeds.stream().filter(host -> !arbiters.contains(host)).toList()
                : configured;
        return hosts.isEmpty()
                ? List.of("")
                : hosts.stream()
                        .sorted(Comparator.comparing(host -> !host.equals(primary)))
                        .toList();
    }

    /** A standalone server has no address of its own, and is unknown until it has named itself. */
    public Optional<MemberId> memberId(String host) {
        return host.isEmpty()
                ? engine.inventory()
                        .last(Roster.class, new ShardId(shard))
                        .flatMap(roster -> roster.members().stream().findFirst())
                : Optional.of(new MemberId(shard, host));
    }

    /** The way to a member for replies of any size. */
    public Gateway oplogGateway(String host) {
        return mongo.oplog(host, shardLocal);
    }

    /** The way to the last known primary. */
    public Gateway primary(Priority priority) {
        return gateway(hosts().get(0), priority);
    }

    public Gateway gateway(String host, Priority priority) {
        return host.isEmpty() ? mongo.router(priority) : mongo.member(host, shardLocal, priority);
    }
}
