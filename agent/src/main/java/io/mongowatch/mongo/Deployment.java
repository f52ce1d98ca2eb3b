package io.mongowatch.mongo;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import io.mongowatch.config.MongoSettings;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The connections to one cluster: the router from the URI, and members by address. Use it from one event loop. */
public final class Deployment {
    public static final String APP_NAME = "mongowatch";
    static final Duration REFUSAL_PAUSE = ofMinutes(10);
    private static final Duration LOGIN_PAUSE = ofSeconds(20);
    private static final long MEMBER_IDLE_MILLIS = 60_000;
    private static final int PATIENT_SECONDS = 600;

    private final Context context;
    private final MongoSettings settings;
    private final Budget budget;
    private final Map<String, Member> members = new HashMap<>();
    private @Nullable ClientFactory clients;
    private @Nullable Gateway router;
    private @Nullable Gateway patientRouter;

    private record Member(Gateway gateway, long usedMillis) {}

    public Deployment(Context context, MongoSettings settings, Budget budget) {
        this.context = context;
        this.settings = settings;
        this.budget = budget;
    }

    /** Reads the URI, secrets and TLS files, and throws if one is wrong. */
    public static void check(Vertx vertx, MongoSettings settings) {
        ClientFactory.tls(vertx, new ConnectionTarget(settings));
    }

    /** Connects, or reconnects if a secret file has changed, and drops members that are no longer asked for. */
    public Future<Void> refresh() {
        long now = System.currentTimeMillis();
        members.values().removeIf(member -> {
            boolean idle = now - member.usedMillis() > MEMBER_IDLE_MILLIS;
            if (idle) {
                member.gateway().close();
            }
            return idle;
        });
        ClientFactory current = clients;
        // Reading files and SRV records blocks. A file caught half way through its rotation must not cut a working
        // link.
        return context.executeBlocking(
                        () -> {
                            ConnectionTarget target = new ConnectionTarget(settings);
                            return current != null && current.target().sameAs(target)
                                    ? current
                                    : new ClientFactory(context, target);
                        },
                        false)
                .recover(failure -> current == null ? Future.failedFuture(failure) : Future.succeededFuture(current))
                .onSuccess(factory -> {
                    if (!factory.equals(current)) {
                        close();
                        clients = factory;
                        router = new Gateway(factory.router(ClientFactory.READ_SECONDS), budget, LOGIN_PAUSE);
                    }
                })
                .mapEmpty();
    }

    /** The mongos, or the primary of a replica set. */
    public Gateway router() {
        return connected(router);
    }

    /** The same server over connections that wait minutes for a reply, and so are slow to notice that it has frozen. */
    public Gateway patientRouter() {
        if (patientRouter == null) {
            patientRouter = new Gateway(connected(clients).router(PATIENT_SECONDS), budget, LOGIN_PAUSE);
        }
        return patientRouter;
    }

    /** A direct connection. A login made on mongos is valid on the config server but not on a shard. */
    public Gateway member(String host, boolean shardLocal) {
        Member known = members.get(host);
        Gateway gateway = known != null
                ? known.gateway()
                : new Gateway(
                        connected(clients)
                                .member(host, connected(clients).target().login(shardLocal)),
                        budget,
                        REFUSAL_PAUSE);
        members.put(host, new Member(gateway, System.currentTimeMillis()));
        return gateway;
    }

    /** Asks a member what it is without logging in, which an arbiter would refuse. */
    public Future<Reply> hello(String host) {
        Gateway anonymous = new Gateway(connected(clients).member(host, null), budget, REFUSAL_PAUSE);
        return anonymous.admin(doc("hello", 1)).onComplete(done -> anonymous.close());
    }

    public Future<Void> close() {
        List<Future<Void>> closing = Stream.concat(
                        Stream.of(router, patientRouter).filter(Objects::nonNull),
                        members.values().stream().map(Member::gateway))
                .map(Gateway::close)
                .toList();
        members.clear();
        patientRouter = null;
        return Future.join(closing).mapEmpty();
    }

    private static <T> T connected(@Nullable T value) {
        if (value == null) {
            throw new ServerError(ServerError.UNREACHABLE, "not connected yet");
        }
        return value;
    }
}
