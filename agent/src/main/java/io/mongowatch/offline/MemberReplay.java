package io.mongowatch.offline;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Observation;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.member.Connections;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.model.member.Leadership;
import io.mongowatch.parse.load.Counters;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns one server's samples into the observations that an agent's polls would have made. */
final class MemberReplay {
    /** Samples that lie further apart than this leave a gap. */
    static final long GAP_MILLIS = 60_000;

    final Server server;
    final Samples samples;
    final LoggedLoad load = new LoggedLoad();
    final Peaks peaks = new Peaks();
    private final Collected collected;
    private @Nullable Sample last;
    private @Nullable HostLimits limits;

    MemberReplay(Server server, Collected collected) {
        this.server = server;
        this.collected = collected;
        samples = new Samples(server, collected, collected.replayed, Period.STEP_MILLIS);
    }

    /** Its last sample, if that is recent. */
    Optional<Sample> current(long now) {
        return Optional.ofNullable(last).filter(sample -> now - sample.atMillis() <= 2 * Period.STEP_MILLIS);
    }

    void take(Sample sample, Consumer<Observation> out) {
        Sample before = last;
        last = sample;
        if (before != null) {
            noteChanges(before, sample);
        }
        if (collected.asked.has(sample.takenMillis())) {
            peaks.take(sample, before);
        }
        if (server.router) {
            load.clear();
            return;
        }
        MemberId member = server.id();
        boolean follows = before != null && sample.follows(before);
        server.limitsAt(sample.takenMillis())
                .filter(host -> !follows || !host.equals(limits))
                .ifPresent(host -> {
                    limits = host;
                    out.accept(new HostLimits(member, host.memoryBytes(), host.openFiles(), host.cores()));
                });
        if (before != null && !follows) {
            out.accept(new CounterReset(member, sample.isAfterARestart(before)));
        }
        out.accept(sample.status());
        sample.connections().ifPresent(counts -> out.accept(new Connections.OfMember(member, counts)));
        sample.leadership().ifPresent(out);
        Counters done = follows ? sample.counters().since(requireNonNull(before).counters()) : sample.counters();
        MemberWork work = new MemberWork(
                sample.atMillis(),
                member,
                done.primary(),
                done.uptimeSeconds(),
                !follows,
                done.vitals(),
                load.traffic(done.traffic()));
        if (follows) {
            load.samples(work, requireNonNull(before), sample).forEach(out);
        }
        load.clear();
        out.accept(work);
    }

    private void noteChanges(Sample before, Sample now) {
        if (now.isAfterARestart(before)) {
            collected.events.add(
                    server, now.startedMillis(), MemberEvent.Kind.RESTART, "", "started again, and no log says why");
        }
        boolean led = before.leadership().isPresent();
        if (led && now.leadership().isEmpty() && now.set().isPresent() && !now.isAfterARestart(before)) {
            collected.events.add(server, now.takenMillis(), MemberEvent.Kind.STEP_DOWN, "", "ceased to be primary");
        }
        if (now.leadership()
                .filter(leader -> !before.leadership().map(Leadership::term).equals(Optional.of(leader.term())))
                .isPresent()) {
            collected.events.add(server, now.takenMillis(), MemberEvent.Kind.ELECTION, "", "became primary");
        }
    }
}
