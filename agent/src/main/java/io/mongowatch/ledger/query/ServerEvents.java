package io.mongowatch.ledger.query;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Topology;
import io.mongowatch.model.load.MemberWork;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;

/** Notices what empties the plan caches: a restart, a new primary or another version. */
public final class ServerEvents {
    private static final int MAX_EVENTS = 16;

    private final Map<MemberId, Seen> members = new BoundedMap<>(1000);
    private final Deque<Event> events = new ArrayDeque<>();
    private String version = "";

    private record Seen(boolean primary, long atMillis) {}

    /** The kind is a code for scripts, and the words are a clause. */
    public record Event(long atMillis, String kind, String words) {}

    void take(MemberWork work) {
        Seen before = members.put(work.subject(), new Seen(work.primary(), work.atMillis()));
        String host = work.subject().host();
        if (before != null && work.primary() && !before.primary()) {
            add(new Event(work.atMillis(), "failover", host + " became primary"));
        } else if (before != null
                && work.sinceStart()
                && 1000 * work.seconds() <= work.atMillis() - before.atMillis()) {
            add(new Event(work.atMillis(), "restart", host + " restarted"));
        }
    }

    void take(Topology topology, long now) {
        if (!version.isEmpty() && !topology.version().isEmpty() && !version.equals(topology.version())) {
            add(new Event(now, "upgrade", "MongoDB went from " + version + " to " + topology.version()));
        }
        version = topology.version().isEmpty() ? version : topology.version();
    }

    private void add(Event event) {
        events.add(event);
        if (events.size() > MAX_EVENTS) {
            events.remove();
        }
    }

    /** The last in a span. An upgrade comes first, since it is made of restarts and failovers. */
    public Optional<Event> in(long fromMillis, long untilMillis) {
        return events.stream()
                .filter(event -> event.atMillis() >= fromMillis && event.atMillis() <= untilMillis)
                .max(Comparator.comparing((Event event) -> event.kind().equals("upgrade"))
                        .thenComparing(Event::atMillis));
    }
}
