package io.mongowatch.offline;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Unit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What happened to the servers. Like events that follow closely are one, and only the newest of each kind are kept. */
final class EventLog {
    private static final int MAX_OF_A_KIND = 1000;
    private static final long ALIKE_MILLIS = 30_000;

    private final Period period;
    private final Map<MemberEvent.Kind, PriorityQueue<Entry>> entries = new EnumMap<>(MemberEvent.Kind.class);
    private final Map<List<Object>, Entry> latest = new BoundedMap<>(MAX_OF_A_KIND);
    long dropped;

    /** Whose file tells of an event. That of a log is known only once all files have been read. */
    interface Witness {
        Optional<Server> serverAt(long millis);
    }

    private static final class Entry {
        final Witness witness;
        final MemberEvent.Kind kind;
        final String collection;
        final String words;
        Period period;
        int count = 1;

        Entry(Witness witness, MemberEvent.Kind kind, String collection, String words, long atMillis) {
            this.witness = witness;
            this.kind = kind;
            this.collection = collection;
            this.words = words;
            period = new Period(atMillis, atMillis);
        }
    }

    EventLog(Period period) {
        this.period = period;
    }

    /** The words follow the server's name. The collection may be empty. */
    void add(Witness witness, long atMillis, MemberEvent.Kind kind, String collection, String words) {
        if (!period.has(atMillis)) {
            return;
        }
        List<Object> key = List.of(witness, kind, collection);
        Entry before = latest.get(key);
        if (before != null
                && kind.comesInBursts()
                && before.period.widened(0, ALIKE_MILLIS).has(atMillis)) {
            before.period = before.period.with(atMillis);
            before.count++;
            return;
        }
        Entry entry = new Entry(witness, kind, collection, words, atMillis);
        latest.put(key, entry);
        PriorityQueue<Entry> ofKind = entries.computeIfAbsent(
                kind, unused -> new PriorityQueue<>(Comparator.comparingLong(each -> each.period.fromMillis())));
        ofKind.add(entry);
        if (ofKind.size() > MAX_OF_A_KIND) {
            ofKind.remove();
            dropped++;
        }
    }

    /** Oldest first. Where a log tells of an event, it says more than the samples do. */
    List<MemberEvent> all() {
        List<MemberEvent> told = of(entry -> entry.witness instanceof LogStream).toList();
        Stream<MemberEvent> sampled = of(entry -> entry.witness instanceof Server)
                .filter(event -> told.stream()
                        .noneMatch(other -> other.kind() == event.kind()
                                && other.member().equals(event.member())
                                && other.period()
                                        .widened(ALIKE_MILLIS / 2, ALIKE_MILLIS / 2)
                                        .meets(event.period())));
        Set<MemberId> down = new HashSet<>();
        List<MemberEvent> events = new ArrayList<>();
        Stream.concat(told.stream(), sampled)
                .sorted(Comparator.comparingLong(
                                (MemberEvent event) -> event.period().fromMillis())
                        .thenComparing(MemberEvent::kind))
                .forEachOrdered(event -> {
                    // The log of the next process, which may be another file, tells of a crash again.
                    if ((event.kind() != MemberEvent.Kind.CRASH || down.add(event.member()))
                            && !isReplicated(event, events)) {
                        events.add(event);
                    }
                    if (event.kind() == MemberEvent.Kind.RESTART || event.kind() == MemberEvent.Kind.START) {
                        down.remove(event.member());
                    }
                });
        return events;
    }

    /** Every member of a set builds and drops the same index. */
    private static boolean isReplicated(MemberEvent event, List<MemberEvent> earlier) {
        return (event.kind() == MemberEvent.Kind.INDEX_CREATED || event.kind() == MemberEvent.Kind.INDEX_DROPPED)
                && earlier.stream()
                        .anyMatch(other -> other.kind() == event.kind()
                                && other.collection().equals(event.collection())
                                && !other.member().shard().isEmpty()
                                && other.member().shard().equals(event.member().shard())
                                && other.period().widened(0, ALIKE_MILLIS).meets(event.period()));
    }

    private Stream<MemberEvent> of(Predicate<Entry> wanted) {
        return entries.values().stream()
                .flatMap(PriorityQueue::stream)
                .filter(wanted)
                .flatMap(entry ->
                        entry.witness.serverAt(entry.period.fromMillis()).map(server -> event(entry, server)).stream());
    }

    private static MemberEvent event(Entry entry, Server server) {
        boolean first = entry.kind == MemberEvent.Kind.RESTART
                && entry.period.fromMillis()
                        < server.logged().and(server.sampled()).fromMillis() + Period.STEP_MILLIS;
        return new MemberEvent(
                first ? MemberEvent.Kind.START : entry.kind,
                entry.period,
                server.id(),
                entry.collection,
                server.name + " " + (first ? "started" : entry.words)
                        + (entry.count > 1 ? ", " + Unit.COUNT.format(entry.count) + " times." : "."));
    }
}
