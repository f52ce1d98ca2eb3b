package io.mongowatch.web;

import io.mongowatch.config.WebSecurity;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.net.ServerSSLOptions;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The TLS of the agent's own port. Its files are read at intervals, so a renewed certificate needs no restart. */
final class ServerTls {
    static final long RENEWAL_MILLIS = 10_000;

    private static final Logger LOG = LoggerFactory.getLogger(ServerTls.class);

    private final WebSecurity.Tls tls;
    private WebSecurity.Pem served;
    private boolean failing;

    ServerTls(WebSecurity.Tls tls) {
        this.tls = tls;
        served = tls.read();
    }

    HttpServerOptions applyTo(HttpServerOptions server) {
        ServerSSLOptions options = options(served);
        return server.setSsl(true)
                .setEnabledSecureTransportProtocols(tls.protocols())
                .setKeyCertOptions(options.getKeyCertOptions())
                .setTrustOptions(options.getTrustOptions())
                .setClientAuth(options.getClientAuth());
    }

    private ServerSSLOptions options(WebSecurity.Pem pem) {
        ServerSSLOptions options = new ServerSSLOptions()
                .setEnabledSecureTransportProtocols(tls.protocols())
                .setKeyCertOptions(new PemKeyCertOptions()
                        .setCertValue(Buffer.buffer(pem.certificate()))
                        .setKeyValue(Buffer.buffer(pem.key().read())));
        return pem.clientCa().isEmpty()
                ? options
                : options.setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(pem.clientCa())))
                        .setClientAuth(tls.clientRequired() ? ClientAuth.REQUIRED : ClientAuth.REQUEST);
    }

    /** Files that cannot be used leave the old certificate in place. */
    void renew(Vertx vertx, HttpServer server) {
        vertx.executeBlocking(tls::read, false)
                .compose(pem -> pem.equals(served)
                        ? Future.succeededFuture(false)
                        : server.updateSSLOptions(options(pem), true).onSuccess(done -> served = pem))
                .onSuccess(changed -> {
                    failing = false;
                    if (changed) {
                        LOG.info("Serving the renewed certificate");
                    }
                })
                .onFailure(failure -> {
                    if (!failing) {
                        LOG.warn("The web certificate's files have changed and cannot be used, "
                                + "so the old certificate stays");
                    }
                    failing = true;
                });
    }
}
