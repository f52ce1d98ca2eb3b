package io.mongowatch.mongo;

import com.mongodb.MongoClientSettings;
import com.mongodb.MongoCredential;
import com.mongodb.ReadPreference;
import com.mongodb.ServerAddress;
import com.mongodb.connection.ClusterConnectionMode;
import com.mongodb.connection.ServerMonitoringMode;
import com.mongodb.connection.TransportSettings;
import com.mongodb.reactivestreams.client.MongoClients;
import io.mongowatch.config.ConfigException;
import io.mongowatch.model.Identity;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.util.List;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.bson.codecs.configuration.CodecRegistries;
import org.jspecify.annotations.Nullable;

/** Makes driver clients with the agent's name, time limits and small pools. */
final class ClientFactory {
    static final int READ_SECONDS = 8;

    private final Context context;
    private final ConnectionTarget target;
    private final @Nullable SSLContext tls;

    ClientFactory(Context context, ConnectionTarget target) {
        this.context = context;
        this.target = target;
        this.tls = tls(context.owner(), target);
    }

    ConnectionTarget target() {
        return target;
    }

    /**
     * The client for the URI. Unless it is direct, a single address is a seed, so that a replica set is followed
     * through a failover.
     */
    DriverClient router(int readSeconds, boolean direct) {
        StickyRouter sticky = new StickyRouter();

        MongoClientSettings.Builder settings = MongoClientSettings.builder()
                .applyConnectionString(target.uri())
                .applyToClusterSettings(cluster -> cluster.serverSelector(sticky)
                        .mode(direct ? ClusterConnectionMode.SINGLE : ClusterConnectionMode.MULTIPLE));
        // Each stream holds a connection while it waits for events.
        return link(settings, 1000, readSeconds, sticky::moveOn);
    }

    DriverClient member(String host, @Nullable MongoCredential login, @Nullable TransportSettings transport) {
        MongoClientSettings.Builder settings = MongoClientSettings.builder()
                .applyToSslSettings(ssl -> ssl.applyConnectionString(target.uri()))
                .applyToClusterSettings(cluster ->
                        cluster.hosts(List.of(new ServerAddress(host))).mode(ClusterConnectionMode.SINGLE));

        if (transport != null) {
            settings.transportSettings(transport);
        } else {
            settings.compressorList(target.uri().getCompressorList());
        }
        // Each poll may hold one while the member is slow, and a sample must not queue behind them.
        return link(login == null ? settings : settings.credential(login), 6, READ_SECONDS, () -> {});
    }

    private DriverClient link(
            MongoClientSettings.Builder settings, int connections, int readSeconds, Runnable onSilence) {
        settings.applicationName(Identity.APP_NAME)
                .codecRegistry(CodecRegistries.fromRegistries(
                        CodecRegistries.fromCodecs(new ReplyCodec()), MongoClientSettings.getDefaultCodecRegistry()))
                .applyToClusterSettings(cluster -> cluster.serverSelectionTimeout(2, TimeUnit.SECONDS))
                .applyToSocketSettings(
                        socket -> socket.connectTimeout(3, TimeUnit.SECONDS).readTimeout(readSeconds, TimeUnit.SECONDS))
                .applyToServerSettings(server ->
                        server.serverMonitoringMode(ServerMonitoringMode.POLL).heartbeatFrequency(5, TimeUnit.SECONDS))
                .applyToConnectionPoolSettings(pool -> pool.minSize(0)
                        .maxSize(connections)
                        .maxWaitTime(8, TimeUnit.SECONDS)
                        .maxConnectionIdleTime(60, TimeUnit.SECONDS));
        SSLContext ssl = tls;
        if (ssl != null) {
            settings.applyToSslSettings(options -> options.enabled(true).context(ssl));
        }
        return new DriverClient(
                MongoClients.create(settings.build()),
                context,
                readSeconds,
                onSilence,
                ReadPreference.primary(),
                target.bulkPreference());
    }

    static @Nullable SSLContext tls(Vertx vertx, ConnectionTarget target) {
        if (target.ca().isEmpty() && target.certificateKey().isEmpty()) {
            return null;
        }
        try {
            Buffer identity = Buffer.buffer(target.certificateKey());
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(
                    identity.length() == 0
                            ? null
                            : new PemKeyCertOptions()
                                    .setCertValue(identity)
                                    .setKeyValue(identity)
                                    .getKeyManagerFactory(vertx)
                                    .getKeyManagers(),
                    target.ca().isEmpty()
                            ? null
                            : new PemTrustOptions()
                                    .addCertValue(Buffer.buffer(target.ca()))
                                    .getTrustManagerFactory(vertx)
                                    .getTrustManagers(),
                    null);
            return context;
        } catch (Exception e) {
            throw new ConfigException("the MongoDB TLS files must be PEM: certificates in the CA file,"
                    + " and a certificate with its unencrypted key in the other");
        }
    }
}
