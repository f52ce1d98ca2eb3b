package io.mongowatch.app;

import io.mongowatch.config.ConfigException;
import io.mongowatch.config.Settings;
import io.mongowatch.output.api.FleetJson;
import io.mongowatch.output.metrics.Exposition;
import io.mongowatch.web.Answers;
import io.mongowatch.web.Clusters;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The clusters that a running agent watches: its only one, or those of a list that can change. */
final class Fleet implements Clusters {
    private static final Logger LOG = LoggerFactory.getLogger(Fleet.class);

    private final Host host;
    private final ClusterWatch.Self self;
    private final Map<String, ClusterWatch> watches = new ConcurrentSkipListMap<>();
    private final Exposition metrics = new Exposition(
            () -> watches.values().stream().map(watch -> watch.answers.series()).toList());
    private volatile String reloadError = "";

    /** The name is the agent's host and port, and the URL where people reach it. */
    Fleet(Host host, Settings settings, String name, String url) {
        this.host = host;
        self = new ClusterWatch.Self(name, url, settings.isFleet(), () -> reloadError);
        AgentLoop.checkAccess(host.vertx, settings);
        warnOfAnUnusedHistory(settings);
        settings.watched()
                .forEach(cluster -> watches.put(cluster.clusterName(), new ClusterWatch(host, cluster, self)));
    }

    private static void warnOfAnUnusedHistory(Settings settings) {
        Path top = settings.stateDir();
        if (top != null
                && Files.exists(top.resolve("history.db"))
                && settings.watched().stream().noneMatch(cluster -> top.equals(cluster.stateDir()))) {
            LOG.warn(
                    "{} holds the history of a single cluster, which is"
                            + " not in use. Give it as that cluster's own state.dir.",
                    top);
        }
    }

    synchronized void start() {
        watches.values().forEach(ClusterWatch::start);
    }

    synchronized void reload(Supplier<Settings> loader) {
        try {
            Settings latest = loader.get();
            if (latest.isFleet() != isFleet()) {
                throw new ConfigException("adding or removing the key clusters takes a restart");
            } else if (isFleet()) {
                follow(latest);
            } else {
                watches.values().forEach(watch -> watch.retune(latest));
            }
            reloadError = "";
            LOG.info("Reloaded the settings");
        } catch (ConfigException e) {
            reloadError = "the settings were not reloaded: " + e.getMessage();
            LOG.error("Keeping the old settings: {}", e.getMessage());
        }
    }

    /** A cluster whose connection or directory has changed is started again. The others go on without a pause. */
    private void follow(Settings latest) {
        AgentLoop.checkAccess(host.vertx, latest);
        host.makeRoomFor(latest.clusters().size());
        Map<String, Settings> wanted =
                latest.clusters().stream().collect(Collectors.toMap(Settings::clusterName, cluster -> cluster));
        List<ClusterWatch> ended = new ArrayList<>();
        watches.forEach((name, watch) -> {
            Settings cluster = wanted.get(name);
            if (cluster != null && cluster.differsOnlyInTuning(watch.settings())) {
                watch.retune(cluster);
                wanted.remove(name);
            } else {
                LOG.info("Ending the watch of {}", name);
                ended.add(watch);
            }
        });
        ClusterWatch.stop(host, ended);
        watches.values().removeAll(ended);
        List<String> refusals = new ArrayList<>();
        wanted.forEach((name, cluster) -> {
            try {
                begin(cluster);
            } catch (ConfigException e) {
                refusals.add("the entry " + name + " was refused, though the others hold: " + e.getMessage());
                ended.stream()
                        .map(ClusterWatch::settings)
                        .filter(old -> old.clusterName().equals(name))
                        .forEach(this::begin);
            }
        });
        if (!refusals.isEmpty()) {
            throw new ConfigException(String.join(". ", refusals));
        }
    }

    private void begin(Settings cluster) {
        ClusterWatch watch = new ClusterWatch(host, cluster, self);
        watches.put(cluster.clusterName(), watch);
        watch.start();
    }

    @Override
    public boolean isFleet() {
        return self.isFleet();
    }

    @Override
    public Map<String, Answers> answers() {
        return watches.entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, each -> each.getValue().answers));
    }

    private List<FleetJson.Member> members() {
        return watches.values().stream().map(watch -> watch.answers.asMember()).toList();
    }

    @Override
    public String list() {
        return FleetJson.clusters(members());
    }

    @Override
    public String findings() {
        return FleetJson.findings(members());
    }

    @Override
    public String metrics() {
        return metrics.scrape();
    }
}
