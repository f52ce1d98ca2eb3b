package io.mongowatch.lab.faults;

import static io.mongowatch.lab.cluster.Await.until;

import io.mongowatch.lab.cluster.Monitoring;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The real Alertmanager that all the agents push to. It is read twice a second, and needs no receiver. */
final class Pager implements AutoCloseable {
    /** A true page about an outage takes a while to come. */
    private static final long OUTAGE_LINGERS_MILLIS = 60_000;

    private final Monitoring monitoring = new Monitoring("http://127.0.0.1:" + Scratch.port());
    private final ScheduledExecutorService looker = Executors.newSingleThreadScheduledExecutor();
    private final List<String> breaches = new ArrayList<>();
    private final Map<String, Integer> opened = new TreeMap<>();
    private Set<JsonObject> firing = Set.of();
    private long fairUntilMillis;

    String url() {
        return monitoring.alertmanagerUrl();
    }

    /** Begins to judge, once the planted fault pages under this many cluster names. */
    void listen(int clusters) {
        until(
                "the planted pages",
                120,
                () -> monitoring.firing().stream().filter(Pager::isPlanted).count() == clusters);
        looker.scheduleWithFixedDelay(this::look, 0, 500, TimeUnit.MILLISECONDS);
    }

    synchronized void faultBegins(Fault fault) {
        fairUntilMillis = fault.isOutage() ? Long.MAX_VALUE : fairUntilMillis;
    }

    synchronized void faultEnds(Fault fault) {
        fairUntilMillis = fault.isOutage() ? System.currentTimeMillis() + OUTAGE_LINGERS_MILLIS : fairUntilMillis;
    }

    private static boolean isPlanted(JsonObject alert) {
        return Ledger.PLANTED.equals(alert.getString("kind"));
    }

    private synchronized void look() {
        Set<JsonObject> now;
        try {
            now = new HashSet<>(monitoring.firing());
        } catch (RuntimeException e) {
            breaches.add("Alertmanager could not be read: " + e);
            return;
        }
        firing.stream()
                .filter(alert -> isPlanted(alert) && !now.contains(alert))
                .forEach(alert -> breaches.add("the planted page ended: " + alert));
        for (JsonObject alert : now) {
            if (!firing.contains(alert)) {
                opened.merge(alert.getString("alertname") + " " + alert.getString("severity"), 1, Integer::sum);
                if (alert.getString("severity").equals("critical") && !isFair(alert)) {
                    breaches.add("a false page: " + alert);
                }
            }
        }
        firing = now;
    }

    /** One about elections is always true here, since so many are forced. */
    private boolean isFair(JsonObject alert) {
        return switch (alert.getString("kind", "")) {
            case Ledger.PLANTED, "election_storm" -> true;
            case "shard_unavailable", "replication_lag" -> System.currentTimeMillis() < fairUntilMillis;
            default -> false;
        };
    }

    /** What did not hold since the last call. */
    synchronized List<String> check() {
        List<String> found = List.copyOf(breaches);
        breaches.clear();
        return found;
    }

    /** How often each alert began to fire, the fair ones and the tickets too. */
    synchronized String tally() {
        return opened.toString();
    }

    @Override
    public void close() {
        looker.shutdownNow();
        monitoring.close();
    }
}
