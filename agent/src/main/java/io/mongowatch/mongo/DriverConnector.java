package io.mongowatch.mongo;

import io.mongowatch.config.MongoSettings;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import org.jspecify.annotations.Nullable;

/** Connects with the MongoDB driver, and follows secret files as they are rotated. */
public final class DriverConnector implements Connector {
    private final Context context;
    private final MongoSettings settings;
    private @Nullable ClientFactory clients;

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
                    clients = factory;
                    return !factory.equals(current);
                });
    }

    @Override
    public Connection router(int readSeconds) {
        return clients().router(readSeconds);
    }

    @Override
    public Connection member(String host, boolean shardLocal) {
        return clients().member(host, clients().target().login(shardLocal));
    }

    @Override
    public Connection anonymous(String host) {
        return clients().member(host, null);
    }

    private ClientFactory clients() {
        if (clients == null) {
            throw ServerError.notConnected();
        }
        return clients;
    }
}
