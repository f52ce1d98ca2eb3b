package io.mongowatch.diagnose;

import io.mongowatch.ledger.load.LoadSpan;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.load.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/** Which of a member's CPU, cache, disk and tickets has run short, and which surely has not. */
public final class Resources {
    private static final double FULL_SHARE = 0.85;
    private static final double SLOW_PAGE_SECONDS = 0.001;

    private final Situation situation;
    private final double running;

    public Resources(Situation situation) {
        this.situation = situation;
        running = situation.now().active(Wait.RUNNING);
    }

    /** Tickets come last, since operations that are short of anything else hold theirs for longer. */
    Optional<Bottleneck> shortage() {
        if (readsAreSlow()) {
            return Optional.of(Bottleneck.DISK);
        }
        if (cacheIsShort()) {
            return Optional.of(Bottleneck.CACHE);
        }
        if (cpuIsFull()) {
            return Optional.of(Bottleneck.CPU);
        }
        return ticketsAreShort() ? Optional.of(Bottleneck.TICKETS) : Optional.empty();
    }

    /** The share of the host's CPU that is in use. */
    public OptionalDouble hostBusy() {
        return hostBusy(situation.now());
    }

    public static OptionalDouble hostBusy(LoadSpan span) {
        double all = span.of(Vital.HOST_TIME).orElse(0);
        return all > 0 ? OptionalDouble.of(span.of(Vital.HOST_BUSY).orElse(0) / all) : OptionalDouble.empty();
    }

    private double cores() {
        return situation.now().of(Vital.CORES).orElse(Double.POSITIVE_INFINITY);
    }

    boolean cpuIsFull() {
        double own = situation.rate(Vital.PROCESS_CPU);
        if (hostBusy().isPresent()) {
            return hostBusy().getAsDouble() >= FULL_SHARE;
        }
        return own >= 0.6 * cores() || situation.surges(Vital.CPU_PRESSURE, 0.8, 1.5);
    }

    /** Whether operations compete for it, as they also do in bursts, or under a container's quota. */
    boolean cpuIsCrowded() {
        return cpuIsFull() || running >= Math.max(1, 1.5 * situation.rate(Vital.PROCESS_CPU));
    }

    /** Whether the process's own CPU time has risen by about the time that is lost. */
    boolean computesFor(double lostSeconds) {
        return ownRise() >= 0.3 * lostSeconds;
    }

    /** Whether the process's own CPU time has risen by more than a shared core or cache would explain. */
    boolean computesMore() {
        return situation.surges(Vital.PROCESS_CPU, 0.1, 1.5);
    }

    /** Whether the CPU is full without the server itself taking much more of it. */
    boolean anotherProcessHasTheCpu() {
        double own = situation.rate(Vital.PROCESS_CPU);
        if (hostBusy().isEmpty()) {
            return situation.surges(Vital.CPU_PRESSURE, 0.8, 1.5) && ownRise() < 0.1 && own < 0.3 * cores();
        }
        return cpuIsFull() && hostRise() >= 0.2 * cores() && ownRise() < 0.2 * hostRise() && own < 0.4 * cores();
    }

    /** Whether the CPU is full, and mostly through this server. */
    public boolean fillsTheHost() {
        return cpuIsFull() && computesMore() && ownRise() >= hostRise() / 2;
    }

    /** Whether the server fills the CPU, with far more operations at work than usual and than there are cores. */
    boolean hasAQueueForItsCores() {
        return situation.baseline().isLearnt() && fillsTheHost() && situation.addedRunning() >= 2 * cores();
    }

    /** How many more cores the server keeps busy than usual. */
    private double ownRise() {
        return situation.rate(Vital.PROCESS_CPU) - situation.usualRate(Vital.PROCESS_CPU);
    }

    /** The same for all processes together; zero if the host gives no figures. */
    private double hostRise() {
        return hostBusy().isEmpty()
                ? 0
                : cores()
                        * (hostBusy().getAsDouble()
                                - hostBusy(situation.usual()).orElse(0));
    }

    private double pageSeconds(LoadSpan span) {
        double pages = span.of(Vital.PAGE_READS).orElse(0);
        return pages > 0 ? span.of(Vital.PAGE_READ_TIME).orElse(0) / pages : 0;
    }

    /** Each read takes far longer, and not because there are far more of them. */
    private boolean readsAreSlow() {
        double pageSeconds = pageSeconds(situation.now());
        return situation.rate(Vital.PAGE_READ_TIME) >= Math.max(0.05, 0.4 * running)
                && pageSeconds >= Math.max(SLOW_PAGE_SECONDS, 3 * pageSeconds(situation.usual()))
                && !situation.surges(Vital.PAGE_READS, 200, 5);
    }

    private double cacheSeconds() {
        return situation.rate(Vital.PAGE_READ_TIME) + situation.rate(Vital.EVICTION_TIME);
    }

    /** A read from the operating system's cache is quick, and unpacking it is not timed, so the volume counts too. */
    private boolean cacheIsShort() {
        double usualSeconds = situation.usualRate(Vital.PAGE_READ_TIME) + situation.usualRate(Vital.EVICTION_TIME);
        double turnover = situation.now().of(Vital.CACHE_BYTES).orElse(Double.POSITIVE_INFINITY)
                / situation.now().seconds();
        return cacheSeconds() >= Math.max(Math.max(0.05, 0.25 * running), 2 * usualSeconds)
                || (situation.surges(Vital.CACHE_BYTES_READ, 2 * turnover, 5)
                        && cacheSeconds() >= 0.03 * Math.min(running, situation.rate(Vital.PROCESS_CPU)));
    }

    private boolean ticketsAreShort() {
        return situation.now().active(Wait.TICKETS) >= 0.5 || situation.surges(Vital.TICKET_WAIT, 0.5, 3);
    }

    /** Whether the journal's syncs take so much longer that they could account for a wait of this length. */
    boolean syncsExplain(double waitSeconds) {
        double sync = situation.now().timing(Traffic.SYNCS).meanSeconds();
        return sync >= 3 * situation.usual().timing(Traffic.SYNCS).meanSeconds() && sync >= waitSeconds / 8;
    }

    /** What was measured, and is well short of being a bottleneck. */
    public List<Bottleneck> ruledOut() {
        LoadSpan now = situation.now();
        double sync = now.timing(Traffic.SYNCS).meanSeconds();
        boolean engineKnown = now.of(Vital.PAGE_READ_TIME).isPresent();
        return Stream.of(Bottleneck.values())
                .filter(bottleneck -> switch (bottleneck) {
                    case CPU -> hostBusy().orElse(1) < 0.7;
                    case TICKETS -> now.of(Vital.TICKETS_FREE).isPresent() && now.active(Wait.TICKETS) < 0.1;
                    case CACHE -> engineKnown && cacheSeconds() < 0.05 * Math.max(1, running) && !cacheIsShort();
                    case DISK ->
                        engineKnown
                                && situation.rate(Vital.PAGE_READ_TIME) < 0.05 * Math.max(1, running)
                                && sync
                                        < Math.max(
                                                0.005,
                                                2
                                                        * situation
                                                                .usual()
                                                                .timing(Traffic.SYNCS)
                                                                .meanSeconds())
                                && situation.rate(Vital.IO_PRESSURE) < 0.2
                                && !situation.surges(Vital.DISK_BUSY, 0.8, 2);
                    case LOCK -> now.active(Wait.LOCK) < 0.05;
                    case WRITE_CONFLICT -> now.active(Wait.WRITE_CONFLICT) < 0.05;
                    case WRITE_CONCERN ->
                        now.active(Wait.WRITE_CONCERN)
                                < 0.05 + 1.5 * situation.usual().active(Wait.WRITE_CONCERN);
                    case FLOW_CONTROL -> now.active(Wait.FLOW_CONTROL) < 0.05;
                })
                .toList();
    }

    /** The inputs that the member withholds, in words. */
    public List<String> missing() {
        LoadSpan now = situation.now();
        List<String> missing = new ArrayList<>();
        if (hostBusy().isEmpty()) {
            missing.add("the host's CPU and disks (getDiagnosticData)");
        }
        if (now.of(Vital.PAGE_READ_TIME).isEmpty()) {
            missing.add("the storage engine's counters");
        }
        if (now.traffic().stream().noneMatch(Traffic::isOfOneCollection)) {
            missing.add("the time of each collection (top)");
        }
        return missing;
    }
}
