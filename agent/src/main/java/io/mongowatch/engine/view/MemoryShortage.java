package io.mongowatch.engine.view;

import static java.util.stream.Collectors.joining;

import io.mongowatch.engine.EngineContext;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.MemoryBudget.Share;
import io.mongowatch.model.MemoryPool;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says what found no room in the memory budget: in the metrics, in the log, and in sentences for the status. */
final class MemoryShortage {
    private static final Logger LOG = LoggerFactory.getLogger(MemoryShortage.class);
    /** A chunk map that did not fit is tried again after an hour, so a lasting shortage is said without a break. */
    private static final long SAID_MILLIS = Duration.ofMinutes(70).toMillis();

    private final EngineContext context;
    private final Map<Share, Long> droppedMillis = new EnumMap<>(Share.class);
    private final Map<Share, Long> counted = new EnumMap<>(Share.class);

    MemoryShortage(EngineContext context) {
        this.context = context;
    }

    /** Call it once a round. Returns a sentence if anything was dropped lately. */
    Optional<String> report(Measurements metrics) {
        long now = context.clock().millis();
        droppedMillis.values().removeIf(millis -> now - millis > SAID_MILLIS);
        for (Share share : Share.values()) {
            MemoryPool pool = context.inventory().memory().pool(share);
            metrics.put(HealthMetrics.MEMORY_LIMIT, (double) pool.maxBytes(), share.label());
            metrics.put(HealthMetrics.MEMORY_DROPPED, (double) pool.dropped(), share.label());
            if (pool.dropped() > counted.getOrDefault(share, 0L) && droppedMillis.put(share, now) == null) {
                context.log(LOG).warn("{}", sentence(Set.of(share)));
            }
            counted.put(share, pool.dropped());
        }
        return droppedMillis.isEmpty() ? Optional.empty() : Optional.of(sentence(droppedMillis.keySet()));
    }

    private static String sentence(Set<Share> shares) {
        return "To stay within its memory, the agent has dropped some of these: "
                + shares.stream().map(Share::contents).collect(joining("; "))
                + ". A larger -Xmx in JAVA_OPTS makes room.";
    }
}
