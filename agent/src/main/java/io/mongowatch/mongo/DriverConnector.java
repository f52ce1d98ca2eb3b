package io.mongowatch.mongo;

import com.mongodb.ReadPreference;
import com.mongodb.Tag;
import com.mongodb.TaggableReadPreference;
import com.mongodb.connection.TransportSettings;
import io.mongowatch.config.MongoSettings;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connects with the MongoDB driver, and follows secret files as they are rotated. */
public final class DriverConnector implements Connector {
    private static final Logger LOG = LoggerFactory.getLogger(DriverConnector.class);

    private final Context context;
    private final MongoSettings settings;
    private @Nullable ClientFactory clients;
    /** The member that the URI's one address leads to, if the agent keeps to that. */
    private String forwarded = "";

    private boolean forwardIsNew;

    public DriverConnector(Context context, MongoSettings settings) {
        this.context = context;
        this.settings = settings;
    }

    /** Reads the URI, secrets and TLS files, and throws if one is wrong. */
    public static void check(Vertx vertx, MongoSettings settings) {
        ClientFactory.tls(vertx, new ConnectionTarget(settings));
    }

    @Override
    public Future<Boolean> refresh() {
        ClientFactory current = clients;
        // Reading files and SRV records blocks.
        return context.executeBlocking(
                        () -> {
                            ConnectionTarget target = new ConnectionTarget(settings);
                            return current != null && current.target().sameAs(target)
                                    ? current
                                    : new ClientFactory(context, target);
                        },
                        false)
                // A file caught half way through its rotation must not cut a working connection.
                .recover(failure -> current == null ? Future.failedFuture(failure) : Future.succeededFuture(current))
                .map(factory -> {
                    List<String> ignored = factory.target().ignored();
                    if (!ignored.isEmpty()
                            && (current == null
                                    || !ignored.equals(current.target().ignored()))) {
                        LOG.info("These parts of the MongoDB URI are ignored: {}", String.join(", ", ignored));
                    }
                    boolean changed = !factory.equals(current) || forwardIsNew;
                    clients = factory;
                    forwardIsNew = false;
                    return changed;
                });
    }

    @Override
    public Connection router(int readSeconds) {
        return clients().router(readSeconds, isDirect());
    }

    @Override
    public boolean isDirect() {
        return !forwarded.isEmpty()
                || Boolean.TRUE.equals(clients().target().uri().isDirectConnection());
    }

    @Override
    public Optional<String> onlySeed() {
        return clients == null ? Optional.empty() : clients.target().onlySeed();
    }

    @Override
    public void keepToSeed(String member) {
        forwardIsNew |= !isDirect();
        forwarded = member;
    }

    @Override
    public boolean isAtlas() {
        return clients != null && clients.target().isAtlas();
    }

    private String addressOf(String host) {
        return settings.memberAddresses()
                .getOrDefault(
                        host,
                        host.equals(forwarded)
                                ? clients().target().uri().getHosts().get(0)
                                : host);
    }

    @Override
    public Connection member(String host, boolean shardLocal) {
        return clients().member(addressOf(host), clients().target().login(shardLocal), null);
    }

    @Override
    public Connection anonymous(String host) {
        return clients().member(addressOf(host), null, null);
    }

    @Override
    public Connection oplog(String host, boolean shardLocal) {
        return clients().member(addressOf(host), clients().target().login(shardLocal), Unbuffered.TRANSPORT);
    }

    /**
     * The driver's own transport keeps a buffer of each size that it has met, and the JDK as much again outside the
     * heap. This one is made at its first use, for all clusters.
     */
    private static final class Unbuffered {
        static final TransportSettings TRANSPORT = TransportSettings.nettyBuilder()
                .eventLoopGroup(new MultiThreadIoEventLoopGroup(
                        1, new DefaultThreadFactory("oplog", true), NioIoHandler.newFactory()))
                .allocator(new HeapBuffers())
                .build();
    }

    @Override
    public MemberPreference memberPreference() {
        ReadPreference preference = clients().target().bulkPreference();
        if (!(preference instanceof TaggableReadPreference taggable)
                || preference.getName().equals("primaryPreferred")) {
            return new MemberPreference(false, List.of());
        }
        return new MemberPreference(
                true,
                taggable.getTagSetList().stream()
                        .map(tags -> StreamSupport.stream(tags.spliterator(), false)
                                .collect(Collectors.toMap(Tag::getName, Tag::getValue, (first, second) -> second)))
                        .toList());
    }

    private ClientFactory clients() {
        if (clients == null) {
            throw ServerError.notConnected();
        }
        return clients;
    }
}
