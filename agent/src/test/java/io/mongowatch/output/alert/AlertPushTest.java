package io.mongowatch.output.alert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Role;
import io.mongowatch.output.Links;
import io.mongowatch.output.Snapshots;
import io.mongowatch.output.metrics.ClusterSeries;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

/** Pushes to a socket on the loopback interface that plays a faulty Alertmanager. */
@Timeout(60)
class AlertPushTest {
    private final Vertx vertx = Vertx.vertx();
    private final Context loop = vertx.getOrCreateContext();
    private final Logger logger = (Logger) LoggerFactory.getLogger(AlertPush.class);
    private final BlockingQueue<String> log = new LinkedBlockingQueue<>();
    private final AppenderBase<ILoggingEvent> appender = new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
            log.add(event.getFormattedMessage());
        }
    };

    @BeforeEach
    void listenToTheLog() {
        appender.start();
        logger.setLevel(Level.WARN);
        logger.addAppender(appender);
    }

    @AfterEach
    void stop() {
        logger.detachAppender(appender);
        vertx.close().await();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\n"})
    void aStalledReplyCountsAsDownAndTheNextPushGoesOut(String replySoFar) throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            server.setSoTimeout(30_000);
            AlertPush push = new AlertPush(
                    vertx.createHttpClient(),
                    URI.create("http://127.0.0.1:" + server.getLocalPort()),
                    new Links("", ""),
                    new Notices(List.of()),
                    ofSeconds(2));
            loop.runOnContext(now -> push.offer(quietAt(Instant.EPOCH)));
            try (Socket stalled = server.accept()) {
                stalled.setSoTimeout(30_000);
                assertThat(stalled.getInputStream().readNBytes(19))
                        .asString(UTF_8)
                        .isEqualTo("POST /api/v2/alerts");
                stalled.getOutputStream().write(replySoFar.getBytes(UTF_8));
                // This returns only when the agent closes the connection.
                assertThat(stalled.getInputStream().readAllBytes())
                        .asString(UTF_8)
                        .endsWith("[]");
            }
            assertThat(log.take()).endsWith("did not take the alerts: no complete answer in time");
            CompletableFuture<Measurements> metrics = new CompletableFuture<>();
            loop.runOnContext(now -> {
                Measurements exported = new Measurements();
                push.export(exported);
                metrics.complete(exported);
                push.offer(quietAt(Instant.EPOCH.plusSeconds(10)));
            });
            assertThat(metrics.get().capped().get(ClusterSeries.PUSHED).values())
                    .containsExactly(0.0);
            try (Socket next = server.accept()) {
                assertThat(next.getInputStream().readNBytes(19)).asString(UTF_8).isEqualTo("POST /api/v2/alerts");
            }
        }
    }

    private static Snapshot quietAt(Instant at) {
        return Snapshots.at(at, Role.UNDECIDED, List.of(), List.of(), List.of());
    }
}
