package io.mongowatch.mongo;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Clock;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.cluster.TopologyParser;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.QueryBudget;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The connections to one cluster: the router from the URI, and members by address. Use it from one event loop. */
public final class Deployment {

    private static final Logger LOG = LoggerFactory.getLogger(Deployment.class);
    private static final Duration LOGIN_PAUSE = ofSeconds(20);
    private static final long MEMBER_IDLE_MILLIS = 60_000;
    private static final int PATIENT_SECONDS = 600;

    private final Connector connector;
    private final Clock clock;
    private final QueryBudget budget;
    private final Map<Address, Member> members = new HashMap<>();

    private @Nullable Gateway router;
    private @Nullable Gateway patientRouter;
    private boolean refusedAsAtlas;

    private record Address(String host, boolean forOplog) {}

    private record Member(Gateway gateway, long usedMillis) {}

    public Deployment(Connector connector, QueryBudget budget, Clock clock) {
        this.connector = connector;
        this.budget = budget;
        this.clock = clock;
    }

    /** Connects, or reconnects if a secret file has changed, and drops members that are no longer asked for. */
    public Future<Void> refresh() {
        long now = clock.millis();
        members.values().removeIf(member -> {
            boolean idle = now - member.usedMillis() > MEMBER_IDLE_MILLIS;
            if (idle) {
                member.gateway().close();
            }
            return idle;
        });
        return budget.costs
                .carry(connector.refresh())
                .onSuccess(changed -> {
                    if (changed) {
                        close();
                        router = new Gateway(connector.router(ClientFactory.READ_SECONDS), budget, clock, LOGIN_PAUSE);
                    }
                })
                .mapEmpty();
    }

    /** The mongos, or the primary of a replica set. */
    public Gateway router(Priority priority) {
        if (router == null) {
            throw ServerError.notConnected();
        }
        return router.at(priority);
    }

    /** The same server over connections that wait minutes for a reply, and so are slow to notice that it has frozen. */
    public Gateway patientRouter() {
        if (patientRouter == null) {
            patientRouter = new Gateway(connector.router(PATIENT_SECONDS), budget, clock, LOGIN_PAUSE);
        }
        return patientRouter;
    }

    /** A direct connection. A login made on mongos is valid on the config server but not on a shard. */
    public Gateway member(String host, boolean shardLocal, Priority priority) {
        return direct(new Address(host, false), () -> connector.member(host, shardLocal))
                .at(priority);
    }

    /** A direct connection for the oplog. It is closed unless it is asked for again within a minute. */
    public Gateway oplog(String host, boolean shardLocal) {
        return direct(new Address(host, true), () -> connector.oplog(host, shardLocal));
    }

    private Gateway direct(Address address, Supplier<Connection> connect) {
        Member known = members.get(address);
        Gateway gateway = known != null ? known.gateway() : new Gateway(connect.get(), budget, clock, Refusals.PAUSE);
        members.put(address, new Member(gateway, clock.millis()));
        return gateway;
    }

    /** By when every login or grant that is now refused will have been looked at again; empty if none is. */
    public OptionalLong nextTryMillis() {
        return gateways()
                .flatMapToLong(gateway -> gateway.nextTryMillis().stream())
                .max();
    }

    /** Notes the name of the member that has answered on the router's connection. */
    public void answeredBy(String member) {
        if (connector.isDirect() && !member.isEmpty()) {
            connector.keepToSeed(member);
        }
    }

    /**
     * Through a port forward a member answers, but the driver goes on to the names that it gives, which lead nowhere.
     * This finds that case, and then keeps to the forward.
     */
    public void lookForPortForward() {
        connector
                .onlySeed()
                .filter(seed -> !connector.isDirect())
                .ifPresent(seed -> hello(seed).map(TopologyParser::member).onSuccess(member -> {
                    if (!member.isEmpty() && !member.equals(seed)) {
                        hello(member).onFailure(failure -> keepToForward(member));
                    }
                }));
    }

    private void keepToForward(String member) {
        connector.keepToSeed(member);
        LOG.info("The replica set's own names cannot be reached, so the agent keeps to the one address in the URI");
    }

    /** Whether the URI or a refusal has shown that the cluster is on Atlas. */
    public boolean isAtlas() {
        refusedAsAtlas |= gateways().anyMatch(Gateway::wasRefusedByAtlas);
        return refusedAsAtlas || connector.isAtlas();
    }

    private Stream<Gateway> gateways() {
        return Stream.concat(
                Stream.of(router, patientRouter).filter(Objects::nonNull),
                members.values().stream().map(Member::gateway));
    }

    public MemberPreference memberPreference() {
        return connector.memberPreference();
    }

    /** Asks a member what it is without logging in, which an arbiter would refuse. */
    public Future<Reply> hello(String host) {
        Gateway anonymous = new Gateway(connector.anonymous(host), budget, clock, Refusals.PAUSE);
        return anonymous.admin(doc("hello", 1)).onComplete(done -> anonymous.close());
    }

    public Future<Void> close() {
        List<Future<Void>> closing = gateways().map(Gateway::close).toList();
        members.clear();
        patientRouter = null;
        return Future.join(closing).mapEmpty();
    }
}
