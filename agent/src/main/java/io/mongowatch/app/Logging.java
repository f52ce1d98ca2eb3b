package io.mongowatch.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.encoder.EncoderBase;
import io.mongowatch.json.Json;
import io.mongowatch.model.Printable;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sets up the log. Libraries stay silent at every level, because the driver's lines can quote commands and logins. */
final class Logging {
    private static final String CLUSTER = "cluster";

    record JsonLine(String time, String level, @Nullable String cluster, String message) {}

    private Logging() {}

    /** Has the lines that are logged from a context name its cluster. */
    static void nameCluster(Context context, String name) {
        context.put(CLUSTER, name);
    }

    static void configure(String level, boolean json) {
        LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
        context.reset();
        EncoderBase<ILoggingEvent> encoder = new EncoderBase<>() {
            @Override
            public byte[] headerBytes() {
                return new byte[0];
            }

            @Override
            public byte[] footerBytes() {
                return new byte[0];
            }

            @Override
            public byte[] encode(ILoggingEvent event) {
                String time = event.getInstant().truncatedTo(ChronoUnit.MILLIS).toString();
                Context loop = Vertx.currentContext();
                String cluster = loop == null ? null : loop.get(CLUSTER);
                String line = json
                        ? Json.write(new JsonLine(
                                time,
                                event.getLevel().toString().toLowerCase(Locale.ROOT),
                                cluster,
                                event.getFormattedMessage()))
                        : time + " " + event.getLevel() + " "
                                + Printable.of(
                                        (cluster == null ? "" : "[" + cluster + "] ") + event.getFormattedMessage());
                return (line + "\n").getBytes(UTF_8);
            }
        };
        ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
        console.setContext(context);
        console.setTarget("System.err");
        console.setEncoder(encoder);
        console.start();
        context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.OFF);
        context.getLogger("io.mongowatch").setLevel(Level.toLevel(level));
        context.getLogger("io.mongowatch").addAppender(console);
    }
}
