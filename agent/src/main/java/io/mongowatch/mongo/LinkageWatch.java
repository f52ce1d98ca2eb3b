package io.mongowatch.mongo;

import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A class that is missing ends one of the driver's own threads, and the command is then never answered. This notices
 * that, so that the silence is not taken for the server's.
 */
public final class LinkageWatch {
    private static final Logger LOG = LoggerFactory.getLogger(LinkageWatch.class);
    private static final AtomicLong ERRORS = new AtomicLong();

    private LinkageWatch() {}

    /** Call it once, at the start of the program. */
    public static void install() {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            if (!(failure instanceof LinkageError)) {
                LOG.error(
                        "The thread {} failed with {}",
                        thread.getName(),
                        failure.getClass().getName());
            } else if (ERRORS.getAndIncrement() == 0) {
                LOG.error("A class cannot be loaded: {}", failure.getMessage());
            }
        });
    }

    /** How many there have been. */
    static long errors() {
        return ERRORS.get();
    }
}
