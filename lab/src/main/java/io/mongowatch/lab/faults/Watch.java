package io.mongowatch.lab.faults;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.FakedClock;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The agents that watch under one cluster name and on one feed, and what must hold of them after any fault. */
final class Watch implements AutoCloseable {
    final String feed;
    final List<AgentProcess> agents = new ArrayList<>();
    final FakedClock clock = new FakedClock();

    private final Set<String> breaches = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService looker = Executors.newSingleThreadScheduledExecutor();
    private final Map<Fault, Integer> gaps = new EnumMap<>(Fault.class);
    private Reading last;

    /** A watcher's counts at a moment when the load is held. */
    private record Reading(AgentProcess watcher, long made, double counted, double saved, double gaps, int launches) {}

    Watch(Cluster cluster, String feed, int count, Pager pager) {
        this.feed = feed;
        Map<String, String> environment = new HashMap<>(clock.environment());
        environment.put("MONGODB_URI", cluster.uri());
        for (int i = 0; i < count; i++) {
            agents.add(new AgentProcess(
                    environment,
                    "--cluster.name=" + feed,
                    "--stream.mode=" + feed,
                    "--alertmanager.url=" + pager.url(),
                    "--state.dir=" + Scratch.directory()));
            watcher().awaitSight();
        }
        last = read(0);
    }

    /** Begins to look at every agent once a second. The planted fault must have been found. */
    void listen() {
        looker.scheduleWithFixedDelay(() -> agents.forEach(this::look), 0, 1, TimeUnit.SECONDS);
    }

    /** Waits until exactly one agent watches. */
    AgentProcess watcher() {
        List<AgentProcess> found = new ArrayList<>();
        until("one watcher on " + feed, 90, () -> {
            found.clear();
            agents.stream()
                    .filter(agent -> agent.process().isAlive()
                            && agent.status().getString("role").equals("watcher"))
                    .forEach(found::add);
            return found.size() == 1;
        });
        return found.get(0);
    }

    private void look(AgentProcess agent) {
        try {
            JsonObject status = agent.status();
            if (status.getString("role").equals("watcher")
                    && Http.objects(status, "detectors").stream()
                            .anyMatch(each -> each.getString("name").equals(Ledger.PLANTED)
                                    && each.getString("verdict").equals("fine"))) {
                breaches.add("the planted fault read fine");
            }
            if (Http.objects(status, "resolved").stream()
                    .anyMatch(finding -> finding.getString("kind").equals(Ledger.PLANTED))) {
                breaches.add("the planted fault resolved");
            }
        } catch (LabException e) { // The agent is dead or frozen, and says nothing.
        } catch (RuntimeException e) {
            breaches.add("its status could not be understood: " + e);
        }
    }

    private Reading read(long made) {
        AgentProcess watcher = watcher();
        String scrape = watcher.get("/metrics");
        double counted = AgentProcess.sumOf(
                scrape, "mongowatch_writes_total", "collection=\"" + Ledger.NAME + "\"", "op=\"insert\"");
        return new Reading(
                watcher,
                made,
                Double.isNaN(counted) ? 0 : counted,
                watcher.savedWrites("shop." + Ledger.NAME),
                AgentProcess.sumOf(scrape, "mongowatch_stream_gaps_total"),
                watcher.process().launches());
    }

    /**
     * Starts the count from here. For a fault that kills the watcher, it first waits until the history has caught up.
     */
    void begin(long made, boolean fromHistory) {
        if (fromHistory) {
            pause(6500);
        }
        last = read(made);
    }

    /** Returns what does not hold, once the load is held and this many inserts have been made in all. */
    List<String> check(Fault fault, long made) {
        try {
            until("every stream to be read", 120, () -> isCurrent(watcher().status()));
            until("the count", 40, 200, () -> isCounted(read(made)));
            if (hasNewGap(read(made))) {
                // A gap excuses a low count, so the last writes may still be on their way into it.
                pause(3000);
                until("the count after a gap", 40, () -> isCurrent(watcher().status()) && isCounted(read(made)));
            }
        } catch (LabException e) {
            Reading now = read(made);
            breaches.add(e.getMessage() + ": " + (made - last.made()) + " were made, and the watcher went from " + last
                    + " to " + now + "; " + watcher().status().getJsonArray("streams"));
        }
        for (AgentProcess agent : agents) {
            if (!agent.past().getBoolean("complete")
                    || agent.status().getJsonArray("notes").encode().contains("set aside")) {
                breaches.add("the history did not open whole");
            }
        }
        Reading now = read(made);
        if (hasNewGap(now)) {
            gaps.merge(fault, 1, Integer::sum);
        }
        last = now;
        List<String> found = List.copyOf(breaches);
        breaches.removeAll(found);
        return found;
    }

    private static boolean isCurrent(JsonObject status) {
        List<JsonObject> streams = Http.objects(status, "streams");
        return streams.size() == 2
                && streams.stream()
                        .allMatch(stream -> stream.getBoolean("healthy") && stream.getDouble("lag_seconds") < 2);
    }

    /** A restart empties the counters, but the history's hourly figures are saved together with the streams' places. */
    private boolean isCounted(Reading now) {
        long made = now.made() - last.made();
        if (!now.watcher().equals(last.watcher())) {
            return hasNewGap(now) && now.counted() <= made;
        }
        boolean restarted = now.launches() != last.launches();
        double counted = restarted ? now.saved() - last.saved() : now.counted() - last.counted();
        return counted == made || (counted < made && hasNewGap(now));
    }

    private boolean hasNewGap(Reading now) {
        boolean sameProcess = now.watcher().equals(last.watcher()) && now.launches() == last.launches();
        return now.gaps() > (sameProcess ? last.gaps() : 0);
    }

    /** The faults after which a gap was reported. After all others the count was exact. */
    Map<Fault, Integer> gaps() {
        return gaps;
    }

    @Override
    public void close() {
        looker.shutdownNow();
        agents.forEach(AgentProcess::close);
    }
}
